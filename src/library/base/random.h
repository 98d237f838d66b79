/* SplitMix64 (Steele, Lea and Flood 2014). A stream is a pure function of seed, purpose, member
 * and epoch, so results depend neither on threads nor on where a run was resumed. */
#pragma once

#include <stdint.h>

typedef enum bf_purpose {
    BF_FOR_EXPLANATION = 0,
    BF_FOR_START = 1,
    BF_FOR_SHUFFLE = 2,
    BF_FOR_FOLDS = 3,
    BF_FOR_PROBES = 4,
    BF_FOR_FOCUS = 5,
    BF_FOR_COMPONENTS = 6
} bf_purpose;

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

/* A random order of [0, count) as a function of the place, so that threads need not share a list:
 * a Feistel network on a rectangle of `high` x 2^bits numbers (Black and Rogaway 2002). The few
 * that land past the end go through again. */
typedef struct bf_shuffle {
    uint32_t count, high, bits, key;
} bf_shuffle;

bf_shuffle bf_shuffle_new(bf_random random, int64_t count);

static inline uint32_t bf_scramble(uint32_t value)
{
    value *= 0x9e3779b1U;
    return ((value ^ (value >> 15)) * 0x85ebca6bU) >> 16;
}

/* Short sides mix slowly, and need more rounds. */
enum { BF_FEW_ROUNDS = 3, BF_MANY_ROUNDS = 5, BF_SHORT_SIDE_BITS = 6 };

/* One pass through the network; the result may be past the end. */
static inline uint32_t bf_shuffle_once(bf_shuffle s, uint32_t place, uint32_t rounds)
{
    uint32_t mask = (1U << s.bits) - 1, high = place >> s.bits, low = place & mask;
    for (uint32_t round = 1; round <= rounds; round++) {
        uint32_t key = s.key * (2 * round + 1) + round * 0x632be5abU;
        high += bf_scramble(low ^ key) * s.high >> 16;
        high -= high >= s.high ? s.high : 0;
        low ^= bf_scramble(high + ~key) & mask;
    }
    return high << s.bits | low;
}
