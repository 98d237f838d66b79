/* What this machine is, and what it can do at best. */
#include "bench.h"

#include <sys/resource.h>

enum { CHAINS = 12, STEPS = 2000000, TRIES = 7 };

/* Enough independent multiply-adds to fill the pipelines. Returns flops a second. */
#define PEAK_LOOP(name, bytes)                                                              \
    static double name(void)                                                                \
    {                                                                                       \
        typedef double vector __attribute__((vector_size(bytes)));                          \
        static volatile double sink = 0.5;                                                  \
        vector sums[CHAINS], factor = sink - (vector){0};                                   \
        for (int c = 0; c < CHAINS; c++)                                                    \
            sums[c] = factor + (double)c;                                                   \
        double started = seconds_now();                                                     \
        for (int step = 0; step < STEPS; step++)                                            \
            for (int c = 0; c < CHAINS; c++)                                                \
                sums[c] = sums[c] * factor + factor;                                        \
        for (int c = 1; c < CHAINS; c++)                                                    \
            sums[0] += sums[c];                                                             \
        for (size_t lane = 0; lane < (bytes) / sizeof(double); lane++)                      \
            sink = sums[0][lane] / (2 * CHAINS);                                            \
        return 2.0 * CHAINS * STEPS * (bytes) / sizeof(double) / (seconds_now() - started); \
    }

PEAK_LOOP(baseline_peak, 16)
#if defined(__x86_64__)
__attribute__((target("avx2,fma"))) PEAK_LOOP(avx2_peak, 32) __attribute__((target("avx512f")))
PEAK_LOOP(avx512_peak, 64)
#endif

    double measure_peak(const char *instructions)
{
    double (*loop)(void) = baseline_peak, best = 0;
#if defined(__x86_64__)
    loop = strcmp(instructions, "avx512") == 0 ? avx512_peak
           : strcmp(instructions, "avx2") == 0 ? avx2_peak
                                               : loop;
#else
    (void)instructions;
#endif
    for (int i = 0; i < TRIES; i++)
        best = fmax(best, loop());
    return best;
}

double peak_memory_bytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? 1024 * (double)usage.ru_maxrss : NAN;
}

json_t *describe_machine(const bendfit_platform *platform, double peak)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL);
    g_auto(GStrv) parts = g_regex_split_simple("model name\\s*: (.*)", text ? text : "", 0, 0);
    json_t *machine = json_object();
    put_text(machine, "cpu", g_strv_length(parts) > 1 ? parts[1] : "unknown");
    put_text(machine, "openblas", platform->blas);
    put_text(machine, "openblas_kernel", platform->blas_kernel);
    put_text(machine, "instructions", platform->instructions);
    put_number(machine, "cores", platform->threads);
    put_number(machine, "peak_GFLOP/s_a_core", round(1e-9 * peak));
    put_text(machine, "warning", platform->warning);
    return machine;
}
