/* The vector type of the instruction set being compiled, and the few operations that the
 * compilers' vector extensions lack. */
#pragma once

#include <stdint.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 8
#define X86(operation) _mm512_##operation##_pd
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 4
#define X86(operation) _mm256_##operation##_pd
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 2
#define X86(operation) _mm_##operation##_pd
#else
#define LANES 2
#endif

#define INLINE static inline __attribute__((always_inline))

typedef double vec __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t bits __attribute__((vector_size(LANES * sizeof(double))));

INLINE vec load(const double *from)
{
    vec value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(double *to, vec value)
{
    __builtin_memcpy(to, &value, sizeof value);
}

INLINE vec splat(double value)
{
    return value - (vec){0};
}

/* The value where the mask, the result of a comparison, holds; otherwise 0. */
INLINE vec where(bits mask, vec value)
{
    return (vec)(mask & (bits)value);
}

/* Both keep a NaN in x. */
INLINE vec at_least(vec x, double low)
{
#ifdef X86
    return X86(max)(splat(low), x);
#else
    return where((bits)(x < low), splat(low)) + where(~(bits)(x < low), x);
#endif
}

INLINE vec at_most(vec x, double high)
{
#ifdef X86
    return X86(min)(splat(high), x);
#else
    return -at_least(-x, -high);
#endif
}

INLINE vec magnitude(vec x)
{
    return where(~(bits)splat(-0.0), x);
}

/* x, which is not negative, with the sign of `sign`. */
INLINE vec with_sign(vec x, vec sign)
{
    return (vec)((bits)x | ((bits)sign & (bits)splat(-0.0)));
}

INLINE double total(vec x)
{
#if LANES == 8
    return _mm512_reduce_add_pd(x);
#elif LANES == 4
    return (x[0] + x[2]) + (x[1] + x[3]);
#else
    return x[0] + x[1];
#endif
}

/* A mask of the first `count` lanes. */
INLINE bits first_lanes(int64_t count)
{
    static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (bits)(load(numbers) < (double)count);
}
