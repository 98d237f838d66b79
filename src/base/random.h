/* SplitMix64 (Steele, Lea and Flood 2014). A stream is a pure function of seed, purpose, member
 * and epoch, so results depend neither on threads nor on where a run was resumed. */
#pragma once

#include <stdint.h>

typedef enum bf_purpose { BF_FOR_START = 1, BF_FOR_SHUFFLE = 2, BF_FOR_FOLDS = 3 } bf_purpose;

typedef struct bf_random {
    uint64_t state;
} bf_random;

/* Folds a value into a hash. */
static inline uint64_t bf_mix(uint64_t hash, uint64_t value)
{
    uint64_t z = hash + value + UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

bf_random bf_random_stream(uint64_t seed, bf_purpose purpose, int64_t member, int64_t epoch);
double bf_random_uniform(bf_random *random); /* in (0, 1) */
double bf_random_normal(bf_random *random);

/* Writes items[0..count), or 0..count if `items` is null, to `order` in a random order. */
void bf_random_order(bf_random random, const uint32_t *items, int64_t count, uint32_t *order);
