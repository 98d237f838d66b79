/* Each activation, its slope as a function of its value a and, if it is smooth, act'' / act'.
 *
 * The smooth ones rest on one rational form of the exponential. With x = k ln 2 + r,
 *     exp(x) = 2^k (E + O) / (E - O),   O / E = tanh(r / 2),
 * where E is even in r and O is odd. Its division merges with the activation's own, so each costs
 * one. The coefficients interpolate at Chebyshev nodes, to 1e-17. */
#pragma once

#include "simd/coefficients.h"
#include "simd/vector.h"

#include <math.h>

/* Here 2^k comes out as 0 and as infinity. Arguments must not lie beyond. */
#define EXP_LOW (-709.0)
#define EXP_HIGH 710.0

typedef struct exp_parts {
    vec power;      /* 2^k */
    vec even_rest;  /* E - 1 */
    vec odd;        /* O */
    vec sum;        /* E + O */
    vec difference; /* E - O */
} exp_parts;

INLINE exp_parts split_exp(vec x)
{
    /* Adding 1.5 * 2^52 rounds to an integer, which then sits, biased, in the lowest bits. */
    const double rounder = 0x1.8p52 + 1023;
    vec rounded = x * M_LOG2E + rounder;
    vec k = rounded - rounder;
    vec r = (x - k * LN2_HIGH) - k * LN2_LOW;
    vec s = r * r;
    vec even_factor = EXP_EVEN_2 * s + EXP_EVEN_1;
    vec odd_factor = (EXP_ODD_2 * s + EXP_ODD_1) * s + 0.5;
    vec even = even_factor * s + 1;
    vec odd = r * odd_factor;
    return (exp_parts){(vec)((bits)rounded << 52), even_factor * s, odd, even + odd, even - odd};
}

/* exp(x) - 1, times E - O. No term cancels when k = 0. */
INLINE vec expm1_numerator(exp_parts e)
{
    return (e.power - 1) * e.even_rest + ((e.power + 1) * e.odd + (e.power - 1));
}

/* For x <= 0. */
INLINE vec exponential(vec x)
{
    exp_parts e = split_exp(at_least(x, EXP_LOW));
    return e.power * (e.sum / e.difference);
}

INLINE vec sigmoid(vec z)
{
    exp_parts e = split_exp(-at_most(at_least(z, -EXP_HIGH), -EXP_LOW));
    return e.difference / (e.power * e.sum + e.difference);
}

INLINE vec sigmoid_slope(vec a)
{
    return a - a * a;
}

static double sigmoid_curvature(double a)
{
    return 1 - 2 * a;
}

INLINE vec hard_sigmoid(vec z)
{
    return at_most(at_least(z * 0.25 + 0.5, 0), 1);
}

INLINE vec hard_sigmoid_slope(vec a)
{
    return where((bits)(a - a * a > 0), splat(0.25));
}

/* tanh |z| = m / (m + 2) with m = expm1(2 |z|), which keeps its accuracy near 0. */
INLINE vec hyperbolic(vec z)
{
    exp_parts e = split_exp(2 * at_most(magnitude(z), 20));
    vec m = expm1_numerator(e);
    return with_sign(m / (2 * e.difference + m), z);
}

INLINE vec hyperbolic_slope(vec a)
{
    return 1 - a * a;
}

static double hyperbolic_curvature(double a)
{
    return -2 * a;
}

INLINE vec relu(vec z)
{
    return at_least(z, 0);
}

INLINE vec relu_slope(vec a)
{
    return where((bits)(a > 0), splat(1));
}

/* max(z, 0) + log(1 + u) with u = exp(-|z|), and log(1 + u) = 2 atanh(w / 2), w = 2u / (2 + u). */
INLINE vec softplus(vec z)
{
    exp_parts e = split_exp(at_least(-magnitude(z), EXP_LOW));
    vec w = e.power * (e.sum / (0.5 * e.power * e.sum + e.difference));
    vec s = 0.25 * w * w, s2 = s * s, s4 = s2 * s2;
    vec low = (ATANH_2 * s + ATANH_1) + (ATANH_4 * s + ATANH_3) * s2;
    vec middle = (ATANH_6 * s + ATANH_5) + (ATANH_8 * s + ATANH_7) * s2;
    vec high = (ATANH_10 * s + ATANH_9) + ATANH_11 * s2;
    return at_least(z, 0) + (w * s * ((high * s4 + middle) * s4 + low) + w);
}

/* 1 - exp(-a) */
INLINE vec softplus_slope(vec a)
{
    exp_parts e = split_exp(-at_most(a, 40));
    return -expm1_numerator(e) / e.difference;
}

static double softplus_curvature(double a)
{
    return exp(-a);
}

INLINE vec identity(vec z)
{
    return z;
}

INLINE vec identity_slope(vec a)
{
    (void)a;
    return splat(1);
}

static double identity_curvature(double a)
{
    (void)a;
    return 0;
}
