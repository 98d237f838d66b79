/* The vector type of the instruction set being compiled, and the few operations that the
 * compilers' vector extensions lack. */
#pragma once

#include "base/real.h"

#include <stdint.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES BF_BY_PRECISION(8, 16)
#define X86(operation) BF_BY_PRECISION(_mm512_##operation##_pd, _mm512_##operation##_ps)
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES BF_BY_PRECISION(4, 8)
#define X86(operation) BF_BY_PRECISION(_mm256_##operation##_pd, _mm256_##operation##_ps)
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES BF_BY_PRECISION(2, 4)
#define X86(operation) BF_BY_PRECISION(_mm_##operation##_pd, _mm_##operation##_ps)
#else
#define LANES BF_BY_PRECISION(2, 4)
#endif

#define INLINE static inline __attribute__((always_inline))

typedef bf_real vec __attribute__((vector_size(LANES * sizeof(bf_real))));
typedef BF_BY_PRECISION(uint64_t, uint32_t) bits __attribute__((vector_size(sizeof(vec))));

INLINE vec load(const bf_real *from)
{
    vec value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(bf_real *to, vec value)
{
    __builtin_memcpy(to, &value, sizeof value);
}

INLINE vec splat(bf_real value)
{
    return value - (vec){0};
}

/* The value where the mask, the result of a comparison, holds; otherwise 0. */
INLINE vec where(bits mask, vec value)
{
    return (vec)(mask & (bits)value);
}

/* Both keep a NaN in x. */
INLINE vec at_least(vec x, bf_real low)
{
#ifdef X86
    return X86(max)(splat(low), x);
#else
    return where((bits)(x < low), splat(low)) + where(~(bits)(x < low), x);
#endif
}

INLINE vec at_most(vec x, bf_real high)
{
#ifdef X86
    return X86(min)(splat(high), x);
#else
    return -at_least(-x, -high);
#endif
}

INLINE vec square_root(vec x)
{
#ifdef X86
    return X86(sqrt)(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = BF_BY_PRECISION(__builtin_sqrt, __builtin_sqrtf)(x[lane]);
    return x;
#endif
}

INLINE vec magnitude(vec x)
{
    return where(~(bits)splat(-0.0F), x);
}

/* x, which is not negative, with the sign of `sign`. */
INLINE vec with_sign(vec x, vec sign)
{
    return (vec)((bits)x | ((bits)sign & (bits)splat(-0.0F)));
}

/* The list f(0, n), f(1, n), ..., with an item for each lane. */
#define LIST_2(f, n, i) f(i, n), f((i) + 1, n)
#define LIST_4(f, n, i) LIST_2(f, n, i), LIST_2(f, n, (i) + 2)
#define LIST_8(f, n, i) LIST_4(f, n, i), LIST_4(f, n, (i) + 4)
#if LANES == 2
#define EACH_LANE(f, n) LIST_2(f, n, 0)
#elif LANES == 4
#define EACH_LANE(f, n) LIST_4(f, n, 0)
#elif LANES == 8
#define EACH_LANE(f, n) LIST_8(f, n, 0)
#else
#define EACH_LANE(f, n) LIST_8(f, n, 0), LIST_8(f, n, 8)
#endif

/* Lane i of the result is lane f(i, n) of a followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, f, n) __builtin_shufflevector(a, b, EACH_LANE(f, n))
#else
#define SHUFFLE(a, b, f, n) __builtin_shuffle(a, b, (bits){EACH_LANE(f, n)})
#endif
#define EVERY_OTHER(lane, first) (2 * (lane) + (first))
#define PARTNER(lane, distance) (((lane) ^ (distance)) % LANES)

/* Lanes 0, 2, ... of a, followed by those of b. */
INLINE vec even_lanes(vec a, vec b)
{
    return SHUFFLE(a, b, EVERY_OTHER, 0);
}

INLINE vec odd_lanes(vec a, vec b)
{
    return SHUFFLE(a, b, EVERY_OTHER, 1);
}

/* The sums of neighbouring lanes: a's, followed by b's. */
INLINE vec pair_sums(vec a, vec b)
{
    return even_lanes(a, b) + odd_lanes(a, b);
}

/* A lone row waits for this, and swaps are quicker than pair_sums. */
INLINE bf_real total(vec x)
{
    x += SHUFFLE(x, x, PARTNER, 1);
    if (LANES > 2)
        x += SHUFFLE(x, x, PARTNER, 2);
    if (LANES > 4)
        x += SHUFFLE(x, x, PARTNER, 4);
    if (LANES > 8)
        x += SHUFFLE(x, x, PARTNER, 8);
    return x[0];
}

/* Stores the totals of four vectors, with the bits that `total` gives, each plus `extra`. */
INLINE void store_totals(bf_real *to, vec a, vec b, vec c, vec d, bf_real extra)
{
#if LANES == 2
    store(to, pair_sums(a, b) + extra);
    store(to + LANES, pair_sums(c, d) + extra);
#else
    vec totals = pair_sums(pair_sums(a, b), pair_sums(c, d));
#pragma GCC unroll 2
    for (int each = LANES / 4; each > 1; each /= 2)
        totals = pair_sums(totals, totals);
    totals += extra;
    __builtin_memcpy(to, &totals, 4 * sizeof *to);
#endif
}

/* A mask of the first `count` lanes. */
INLINE bits first_lanes(int64_t count)
{
    static const bf_real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (bits)(load(numbers) < (bf_real)count);
}
