#include "engine/loss.h"

#include <string.h>
#include <tgmath.h>

/* A loss is its three functions, and its name in this list. */
#define LOSSES(X) X(squared) X(spread)

static inline bf_real squared_value(bf_real f, bf_real y, bf_real w)
{
    return w * (f - y) * (f - y);
}

static inline bf_real squared_slope(bf_real f, bf_real y, bf_real w)
{
    return 2 * (w * (f - y));
}

static inline bf_real squared_curvature(bf_real f, bf_real y, bf_real w)
{
    (void)f;
    (void)y;
    return 2 * w;
}

/* For y the logarithm of a size: least where exp(f) is the mean size. */
static inline bf_real spread_value(bf_real f, bf_real y, bf_real w)
{
    return w * (expm1(y - f) - (y - f));
}

static inline bf_real spread_slope(bf_real f, bf_real y, bf_real w)
{
    return -w * expm1(y - f);
}

static inline bf_real spread_curvature(bf_real f, bf_real y, bf_real w)
{
    return w * exp(y - f);
}

/* Compiled anew for each loss, so that the loop makes no calls. */
static inline __attribute__((always_inline)) double
over_rows(bf_loss_function *value, bf_loss_function *slope, const bf_samples *samples,
          const bf_real *x, int64_t rows, const bf_real *outputs, int64_t pitch, bf_real *slopes)
{
    double sum = 0;
    for (int64_t k = 0; k < samples->outputs; k++) {
        const bf_real *row = x;
        for (int64_t i = 0, at = k; i < rows; i++, at += pitch, row += samples->pitch) {
            bf_real f = outputs[at], y = bf_targets(samples, row)[k], w = bf_weight(samples, row);
            slopes[at] = slope(f, y, w);
            sum += value(f, y, w);
        }
    }
    return sum;
}

#define DEFINE(name)                                                                            \
    static double name##_over_rows(const bf_samples *samples, const bf_real *x, int64_t rows,   \
                                   const bf_real *outputs, int64_t pitch, bf_real *slopes)      \
    {                                                                                           \
        return over_rows(name##_value, name##_slope, samples, x, rows, outputs, pitch, slopes); \
    }                                                                                           \
    const bf_loss bf_##name##_loss = {#name, name##_value, name##_slope, name##_curvature,      \
                                      name##_over_rows};
LOSSES(DEFINE)

const bf_loss *bf_find_loss(const char *name)
{
#define ADDRESS(name) &bf_##name##_loss,
    static const bf_loss *const losses[] = {LOSSES(ADDRESS) NULL};
    const bf_loss *const *loss = losses;
    while (*loss && strcmp((*loss)->name, name) != 0)
        loss++;
    return *loss;
}
