#include "base/random.h"

#include <math.h>

static uint64_t next(bf_random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return bf_mix(random->state, 0);
}

bf_random bf_random_stream(uint64_t seed, bf_purpose purpose, int64_t member, int64_t epoch)
{
    uint64_t state = bf_mix(bf_mix(0, seed), purpose);
    return (bf_random){bf_mix(bf_mix(state, (uint64_t)member), (uint64_t)epoch)};
}

double bf_random_uniform(bf_random *random)
{
    return ((double)(next(random) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller. */
double bf_random_normal(bf_random *random)
{
    double radius = sqrt(-2 * log(bf_random_uniform(random)));
    return radius * cos(2 * M_PI * bf_random_uniform(random));
}

bf_shuffle bf_shuffle_new(bf_random random, int64_t count)
{
    uint32_t bits = 1;
    while (INT64_C(1) << 2 * bits < count)
        bits++;
    uint32_t high = (uint32_t)((count + (INT64_C(1) << bits) - 1) >> bits);
    return (bf_shuffle){(uint32_t)count, high, bits, (uint32_t)next(&random)};
}
