/* Each activation, its slope as a function of its value a and, if it is smooth, act'' / act'.
 *
 * The smooth ones rest on one rational form of the exponential. With x = k ln 2 + r,
 *     exp(x) = 2^k (E + O) / (E - O),   O / E = tanh(r / 2),
 * where E is even in r and O is odd. Its division merges with the activation's own, so each costs
 * one. The coefficients interpolate at Chebyshev nodes, to 1e-17. */
#pragma once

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
    vec r = (x - k * 0x1.62e42fefa38p-1) - k * 0x1.ef35793c7673p-45;
    vec s = r * r;
    vec even_factor = 0.000991792586311205 * s + 0.11110840176225281;
    vec odd_factor = (3.304621968800577e-05 * s + 0.013887534214460106) * s + 0.5;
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
    vec low =
        (0.1999999999999996 * s + 1.0 / 3) + (0.11111111105958205 * s + 0.14285714285740883) * s2;
    vec middle = (0.07692285500730395 * s + 0.09090909547670026) +
                 (0.05870654482025902 * s + 0.0666731219503017) * s2;
    vec high = (0.03860324706782373 * s + 0.05395653842182605) + 0.07609353355775217 * s2;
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
