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

/* Fisher and Yates, inside out. Multiplying by the bound leaves a place in the high word and
 * enough unused bits in the low word for the next place. */
void bf_random_order(bf_random random, const uint32_t *items, int64_t count, uint32_t *order)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            bits = next(&random);
        __uint128_t product = (__uint128_t)bits * (uint64_t)(i + 1);
        uint64_t place = (uint64_t)(product >> 64);
        bits = (uint64_t)product;
        order[i] = order[place];
        order[place] = items ? items[i] : (uint32_t)i;
    }
}
