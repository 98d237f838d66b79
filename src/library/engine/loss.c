#include "engine/loss.h"

#include <string.h>
#include <tgmath.h>

/* Of one output. A loss that treats the outputs apart is its value, slope and curvature by f. */
typedef bf_real loss_function(bf_real f, bf_real y, bf_real w);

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

/* Huber's loss is the square up to this scaled error, and then goes on in a straight line. Outliers
 * swell the deviation by which targets are scaled, so the corner must lie well within it. */
static const bf_real CORNER = (bf_real)0.1;

static inline bf_real huber_value(bf_real f, bf_real y, bf_real w)
{
    bf_real size = fabs(f - y), within = size < CORNER ? size : CORNER;
    return w * within * (2 * size - within);
}

/* That of the parabola about y which touches it at f, as in reweighted least squares. */
static inline bf_real huber_curvature(bf_real f, bf_real y, bf_real w)
{
    return fabs(f - y) < CORNER ? 2 * w : 2 * w * CORNER / fabs(f - y);
}

static inline bf_real huber_slope(bf_real f, bf_real y, bf_real w)
{
    return huber_curvature(f, y, w) * (f - y);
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

/* These three are compiled anew for each loss, so that their loops make no calls. */
static inline __attribute__((always_inline)) double
of_row(loss_function *value, const bf_real *f, const bf_real *y, int64_t outputs, bf_real w)
{
    double sum = 0;
    for (int64_t k = 0; k < outputs; k++)
        sum += value(f[k], y[k], w);
    return sum;
}

static inline __attribute__((always_inline)) double
over_rows(loss_function *value, loss_function *slope, const bf_samples *samples, const bf_real *x,
          int64_t rows, const bf_real *outputs, int64_t pitch, bf_real *slopes)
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

static inline __attribute__((always_inline)) void
as_squares(loss_function *slope, loss_function *curvature, const bf_real *f, const bf_real *y,
           int64_t outputs, bf_real *roots, bf_real *residuals)
{
    for (int64_t k = 0; k < outputs; k++) {
        roots[k] = sqrt(curvature(f[k], y[k], 1) / 2);
        residuals[k] = slope(f[k], y[k], 1) / (2 * roots[k]);
    }
}

#define DEFINE(name)                                                                            \
    static double name##_of_row(const bf_real *f, const bf_real *y, int64_t outputs, bf_real w) \
    {                                                                                           \
        return of_row(name##_value, f, y, outputs, w);                                          \
    }                                                                                           \
    static double name##_over_rows(const bf_samples *samples, const bf_real *x, int64_t rows,   \
                                   const bf_real *outputs, int64_t pitch, bf_real *slopes)      \
    {                                                                                           \
        return over_rows(name##_value, name##_slope, samples, x, rows, outputs, pitch, slopes); \
    }                                                                                           \
    static void name##_as_squares(const bf_real *f, const bf_real *y, int64_t outputs,          \
                                  bf_real *roots, bf_real *residuals)                           \
    {                                                                                           \
        as_squares(name##_slope, name##_curvature, f, y, outputs, roots, residuals);            \
    }                                                                                           \
    const bf_loss bf_##name##_loss = {#name, false, name##_of_row, name##_over_rows,            \
                                      name##_as_squares};
DEFINE(squared)
DEFINE(huber)
DEFINE(spread)

/* Logits count as at most this far below the largest. Smaller probabilities would give subnormal
 * slopes, which are slow. */
static const bf_real DEEPEST_LOGIT = BF_BY_PRECISION(-600, -30);

/* Finds the top logit, and returns the logarithm of the sum of exp(f - top). Unless `shares` is
 * null, it gets each term's part of that sum. */
static inline bf_real log_of_sum(const bf_real *f, int64_t count, bf_real *top, bf_real *shares)
{
    int64_t best = 0;
    for (int64_t k = 1; k < count; k++)
        best = f[k] > f[best] ? k : best;
    bf_real rest = 0;
    *top = f[best];
    for (int64_t k = 0; k < count; k++) {
        bf_real below = f[k] - *top;
        bf_real term = k == best ? 1 : exp(below < DEEPEST_LOGIT ? DEEPEST_LOGIT : below);
        rest += k == best ? 0 : term;
        if (shares)
            shares[k] = term;
    }
    for (int64_t k = 0; shares && k < count; k++)
        shares[k] /= 1 + rest;
    return log1p(rest);
}

void bf_softmax(const bf_real *f, int64_t count, bf_real *p)
{
    bf_real top = 0;
    log_of_sum(f, count, &top, p);
}

/* Minus the logarithm of the probability of the row's class. It also writes p, unless that is null.
 */
static inline double surprise(const bf_real *f, const bf_real *y, int64_t outputs, bf_real *p)
{
    bf_real own = 0, top = 0;
    for (int64_t k = 0; k < outputs; k++)
        own += y[k] * f[k];
    bf_real rest = log_of_sum(f, outputs, &top, p);
    return top - own + rest;
}

static double entropy_of_row(const bf_real *f, const bf_real *y, int64_t outputs, bf_real w)
{
    return (double)outputs * w * surprise(f, y, outputs, NULL);
}

static double entropy_over_rows(const bf_samples *samples, const bf_real *x, int64_t rows,
                                const bf_real *outputs, int64_t pitch, bf_real *slopes)
{
    double sum = 0;
    for (int64_t i = 0; i < rows; i++, x += samples->pitch, outputs += pitch, slopes += pitch) {
        const bf_real *y = bf_targets(samples, x);
        bf_real w = (bf_real)samples->outputs * bf_weight(samples, x);
        sum += w * surprise(outputs, y, samples->outputs, slopes);
        for (int64_t k = 0; k < samples->outputs; k++)
            slopes[k] = w * (slopes[k] - y[k]);
    }
    return sum;
}

/* The curvature is diag(p) - p p'. A least probability keeps the residuals modest, and leaves the
 * gradient as it is. */
static void entropy_as_squares(const bf_real *f, const bf_real *y, int64_t outputs, bf_real *roots,
                               bf_real *residuals)
{
    const bf_real least = (bf_real)1e-10, half = (bf_real)outputs / 2;
    bf_softmax(f, outputs, residuals);
    for (int64_t k = 0; k < outputs; k++) {
        roots[k] = sqrt(half * (residuals[k] + least));
        residuals[k] = half * (residuals[k] - y[k]) / roots[k];
    }
}

const bf_loss bf_cross_entropy_loss = {"cross-entropy", true, entropy_of_row, entropy_over_rows,
                                       entropy_as_squares};

const bf_loss *bf_named_loss(int index)
{
    static const bf_loss *const losses[] = {&bf_squared_loss, &bf_huber_loss,
                                            &bf_cross_entropy_loss, NULL};
    return losses[index];
}

const bf_loss *bf_find_loss(const char *name)
{
    for (int i = 0; bf_named_loss(i); i++)
        if (strcmp(bf_named_loss(i)->name, name) == 0)
            return bf_named_loss(i);
    return strcmp(bf_spread_loss.name, name) == 0 ? &bf_spread_loss : NULL;
}
