/* Chooses the kernels that this processor can run. */
#include "base/size.h"
#include "simd/kernels.h"

#include <string.h>

extern const bf_kernels bf_kernels_baseline, bf_kernels_avx2, bf_kernels_avx512;

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

const char *bf_instructions_name(int index)
{
    return index < BF_COUNT(instruction_sets) ? instruction_sets[index] : NULL;
}

const bf_kernels *bf_kernels_for(int index)
{
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (index == 1 && avx2)
        return &bf_kernels_avx2;
    if (index == 2 && avx2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq"))
        return &bf_kernels_avx512;
#endif
    return index == 0 ? &bf_kernels_baseline : NULL;
}

const bf_kernels *bf_best_kernels(void)
{
    int index = BF_COUNT(instruction_sets) - 1;
    while (!bf_kernels_for(index))
        index--;
    return bf_kernels_for(index);
}

const char *bf_activation_name(int index)
{
    return bf_kernels_baseline.activations[index].name;
}

int bf_find_activation(const char *name)
{
    for (int i = 0; bf_activation_name(i); i++)
        if (strcmp(name, bf_activation_name(i)) == 0)
            return i;
    return -1;
}
