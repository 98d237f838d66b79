/* An input's knots are quantiles of a sample of the rows. Each gap between two has a ramp that
 * rises away from the median, so a curve is 0 there. An input with two values needs no curve. */
#include "train/knots.h"

#include "base/matrix.h"

enum { SAMPLE_ROWS = 16384, LEAST_ROWS_IN_GAP = 4 };

/* Over the deviation. A steeper ramp would be lost in a float's rounding. */
static const double LEAST_GAP = 1e-5;

/* One input's values in evenly spaced rows of all processes, sorted. */
static void sample_input(const bf_fit *fit, int64_t j, int64_t count, double *values)
{
    const bf_rows *rows = &fit->split.train;
    int64_t total = 0, before = bf_items_before(fit->job, rows->count, &total);
    for (int64_t k = 0; k < count; k++) {
        int64_t i = k * total / count - before;
        values[k] = i >= 0 && i < rows->count ? bf_row(rows, i)[j] : 0;
    }
    bf_sum(fit->job, values, count);
    bf_sort(values, count);
}

/* Writes the clip's centre and gain, which puts the two values of a flag 1 apart. Returns whether
 * there are more than two values. */
static bool set_clip(const double *values, int64_t count, double *clip)
{
    double mean = 0, variance = 0, low = values[0], high = values[count - 1];
    bool many = false;
    for (int64_t k = 0; k < count; k++) {
        mean += values[k] / (double)count;
        many |= values[k] > low && values[k] < high;
    }
    for (int64_t k = 0; k < count; k++)
        variance += pow(values[k] - mean, 2) / (double)count;
    clip[0] = mean;
    clip[1] = high == low ? 0 : many ? 1 / sqrt(variance) : 1 / (high - low);
    return many;
}

/* Keeps at most so many copies of each value, and returns how many values are left. */
static int64_t thin(double *values, int64_t count, int64_t most)
{
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++)
        if (kept < most || values[k] > values[kept - most])
            values[kept++] = values[k];
    return kept;
}

static void set_ramps(double *values, int64_t count, int64_t knots, double least_gap, double *ramps)
{
    int64_t gaps = bf_clamp(count / LEAST_ROWS_IN_GAP, 1, knots);
    /* A common value, such as 0, would take knots from the rest. */
    for (int pass = 0; pass < 3; pass++)
        count = thin(values, count, bf_divide_up(count, gaps));
    double from = values[0], median = values[gaps / 2 * (count - 1) / gaps];
    for (int64_t k = 1; k <= gaps; k++) {
        double to = values[k * (count - 1) / gaps];
        if (!(to - from > least_gap))
            continue;
        *ramps++ = to > median ? from : to;
        *ramps++ = (to > median ? 1 : -1) / (to - from);
        from = to;
    }
}

const bf_bends *bf_place_knots(const bf_fit *fit, int64_t knots)
{
    if (knots == 0)
        return NULL;
    int64_t inputs = fit->samples.inputs,
            count = (int64_t)fmin(fit->split.train.total, SAMPLE_ROWS), bent = 0;
    bf_bends *bends = bf_allocate(fit->pool, 1, sizeof *bends);
    int64_t *places = bf_allocate(fit->pool, inputs, sizeof *places);
    double *ramps = bf_doubles(fit->pool, 2 * inputs * knots),
           *clips = bf_doubles(fit->pool, 2 * inputs), *values = bf_doubles(fit->pool, count);
    if (!bends || !places || !ramps || !clips || !values)
        return NULL;
    for (int64_t j = 0; j < inputs; j++) {
        sample_input(fit, j, count, values);
        if (set_clip(values, count, clips + 2 * j)) {
            set_ramps(values, count, knots, LEAST_GAP / clips[2 * j + 1], ramps + 2 * bent * knots);
            places[bent++] = j;
        }
    }
    *bends = (bf_bends){knots, bent, places, ramps, clips};
    return bends;
}
