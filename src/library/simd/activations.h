/* Each activation, its slope as a function of its value a and, if it is smooth, act'' / act'.
 *
 * The smooth ones rest on one rational form of the exponential. With x = k ln 2 + r,
 *     exp(x) = 2^k (E + O) / (E - O),   O / E = tanh(r / 2),
 * where E is even in r and O is odd. Its division merges with the activation's own, so each costs
 * one. In double precision the coefficients interpolate at Chebyshev nodes, to 1e-17. In single,
 * Pade's form of degree 3 is good to 6e-9. */
#pragma once

#include "simd/coefficients.h"
#include "simd/vector.h"

#include <math.h>

/* Here 2^k comes out as 0 and as infinity. Arguments must not lie beyond. */
#define EXP_LOW (BF_BY_PRECISION(-709.0, -88.0F))
#define EXP_HIGH BF_BY_PRECISION(710.0, 89.0F)

typedef struct exp_parts {
    vec power;      /* 2^k */
    vec even_rest;  /* E - 1 */
    vec odd;        /* O */
    vec sum;        /* E + O */
    vec difference; /* E - O */
} exp_parts;

INLINE exp_parts split_exp(vec x)
{
    /* Adding this rounds to an integer, which then sits, biased, in the lowest bits. */
    enum { FRACTION_BITS = BF_BY_PRECISION(52, 23) };
    const bf_real rounder = BF_BY_PRECISION(0x1.8p52 + 1023, 0x1.8p23F + 127);
    vec rounded = x * (bf_real)M_LOG2E + rounder;
    vec k = rounded - rounder;
    vec r = (x - k * BF_BY_PRECISION(LN2_HIGH, 0x1.62e4p-1F)) -
            k * BF_BY_PRECISION(LN2_LOW, 0x1.7f7d1cp-20F);
    vec s = r * r;
    vec even_factor = BF_BY_PRECISION(EXP_EVEN_2 * s + EXP_EVEN_1, splat(0.1F));
    vec odd_factor = BF_BY_PRECISION((EXP_ODD_2 * s + EXP_ODD_1), 1.0F / 120) * s + 0.5F;
    vec even = even_factor * s + 1;
    vec odd = r * odd_factor;
    vec power = (vec)((bits)rounded << FRACTION_BITS);
    return (exp_parts){power, even_factor * s, odd, even + odd, even - odd};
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
    return at_most(at_least(z * 0.25F + 0.5F, 0), 1);
}

INLINE vec hard_sigmoid_slope(vec a)
{
    return where((bits)(a - a * a > 0), splat(0.25F));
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

/* (atanh(t) / t - 1) / s, with s = t^2. Six terms are enough for a float. */
INLINE vec atanh_rest(vec s)
{
    vec s2 = s * s, s4 = s2 * s2;
    vec low =
        ((bf_real)ATANH_2 * s + (bf_real)ATANH_1) + ((bf_real)ATANH_4 * s + (bf_real)ATANH_3) * s2;
    vec middle = (bf_real)ATANH_6 * s + (bf_real)ATANH_5;
#ifndef BF_SINGLE
    vec high = (ATANH_10 * s + ATANH_9) + ATANH_11 * s2;
    middle = high * s4 + (middle + (ATANH_8 * s + ATANH_7) * s2);
#endif
    return middle * s4 + low;
}

/* max(z, 0) + log(1 + u) with u = exp(-|z|), and log(1 + u) = 2 atanh(w / 2), w = 2u / (2 + u). */
INLINE vec softplus(vec z)
{
    exp_parts e = split_exp(at_least(-magnitude(z), EXP_LOW));
    vec w = e.power * (e.sum / (0.5F * e.power * e.sum + e.difference));
    vec s = 0.25F * w * w;
    return at_least(z, 0) + (w * s * atanh_rest(s) + w);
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
