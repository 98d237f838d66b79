#include "model/scaling.h"

#include "base/matrix.h"
#include "model/columns.h"

#include <float.h>

/* Two statistics for each place in a row: the extremes or else the weighted sums of u and u^2,
 * where u maps the range to [-1, 1] so that neither can overflow or cancel. */
typedef struct survey {
    const bf_rows *rows;
    int64_t parts, stride;
    bool moments;
    double *first, *second;
    double *middle, *factor;
} survey;

static void survey_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    const survey *s = argument;
    double *restrict first = s->first + part * s->stride;
    double *restrict second = s->second + part * s->stride;
    int64_t pitch = s->rows->samples->pitch;
    bool moments = s->moments;
    for (int64_t j = 0; j < s->stride; j++) {
        first[j] = moments ? 0 : DBL_MAX;
        second[j] = moments ? 0 : -DBL_MAX;
    }
    bf_range range = bf_part(s->rows->count, s->parts, part);
    for (int64_t i = range.first; i < range.first + range.count; i++) {
        const double *row = bf_row(s->rows, i);
        double weight = bf_weight(s->rows->samples, row);
        if (moments)
            for (int64_t j = 0; j < pitch; j++) {
                double u = (row[j] - s->middle[j]) * s->factor[j];
                first[j] += weight * u;
                second[j] += weight * u * u;
            }
        else
            for (int64_t j = 0; j < pitch; j++) {
                first[j] = row[j] < first[j] ? row[j] : first[j];
                second[j] = row[j] > second[j] ? row[j] : second[j];
            }
    }
}

static survey new_survey(const bf_job *job, bf_pool *pool, const bf_rows *rows)
{
    survey s = {.rows = rows, .stride = bf_padded(rows->samples->pitch) + BF_CACHE_LINE};
    s.parts = bf_light_parts(rows->count, rows->samples->pitch);
    s.first = bf_doubles(pool, bf_max(s.parts, bf_ranks(job)) * s.stride);
    s.second = bf_doubles(pool, bf_max(s.parts, bf_ranks(job)) * s.stride);
    s.middle = bf_doubles(pool, s.stride);
    s.factor = bf_doubles(pool, s.stride);
    return s;
}

/* What is no column stays as it is. */
static void adopt_scaling(const survey *s, const bendfit_column *columns)
{
    const bf_samples *samples = s->rows->samples;
    for (int64_t at = 0; at < samples->pitch; at++)
        s->factor[at] = 1;
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        s->middle[bf_place_in_row(samples, j)] = columns[j].shift;
        s->factor[bf_place_in_row(samples, j)] = bf_factor(&columns[j]);
    }
}

static void merge_extremes(const survey *s, int64_t parts)
{
    for (int64_t at = s->stride; at < parts * s->stride; at++) {
        s->first[at % s->stride] = fmin(s->first[at % s->stride], s->first[at]);
        s->second[at % s->stride] = fmax(s->second[at % s->stride], s->second[at]);
    }
}

/* Turns the first part of `values` into one part for each process. */
static void gather_from_processes(const bf_job *job, double *values, int64_t stride)
{
    memmove(values + bf_rank(job) * stride, values, (size_t)stride * sizeof *values);
    for (int rank = 0; rank < bf_ranks(job); rank++)
        if (rank != bf_rank(job))
            bf_zero(values + rank * stride, stride);
    bf_sum(job, values, bf_ranks(job) * stride);
}

static void survey_moments(const bf_job *job, survey *s, const bendfit_column *columns)
{
    adopt_scaling(s, columns);
    s->moments = true;
    bf_crew_each(job->crew, s->parts, survey_part, s);
    for (int64_t at = s->stride; at < s->parts * s->stride; at++) {
        s->first[at % s->stride] += s->first[at];
        s->second[at % s->stride] += s->second[at];
    }
    bf_sum(job, s->first, s->stride);
    bf_sum(job, s->second, s->stride);
}

/* Leaves the extremes over all processes in the survey's first part. */
static void widen_to_extremes(const bf_job *job, survey *s, bendfit_column *columns)
{
    bf_crew_each(job->crew, s->parts, survey_part, s);
    merge_extremes(s, s->parts);
    gather_from_processes(job, s->first, s->stride);
    gather_from_processes(job, s->second, s->stride);
    merge_extremes(s, bf_ranks(job));
    const bf_samples *samples = s->rows->samples;
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        double low = s->first[bf_place_in_row(samples, j)],
               high = s->second[bf_place_in_row(samples, j)];
        if (columns[j].logarithm) { /* with room for the rounding of log and exp */
            low = exp(low - 2 * DBL_EPSILON * (1 + fabs(low)));
            high = fmin(DBL_MAX, exp(high + 2 * DBL_EPSILON * (1 + fabs(high))));
        }
        columns[j].low = fmin(columns[j].low, low);
        columns[j].high = fmax(columns[j].high, high);
    }
}

void bf_widen_ranges(const bf_job *job, const bf_rows *rows, bendfit_column *columns)
{
    bf_local_pool pool = {.error = job->error};
    survey s = new_survey(job, &pool, rows);
    if (bf_ok(job->error))
        widen_to_extremes(job, &s, columns);
}

static void scale_by_extremes(bf_error *error, bendfit_column *column, bf_scale scale, double low,
                              double high)
{
    double size = fmax(fabs(low), fabs(high));
    bool constant = high - low <= 8 * DBL_EPSILON * size; /* a few roundings are noise */
    if (size > 0 && size < BF_SMALLEST && (!constant || scale == BF_SCALE_MAGNITUDE))
        bf_fail(
            error, BENDFIT_ERROR_DATA,
            "column \"%s\": its largest value has size %g, and the limit is %g; use a smaller unit",
            column->name, size, BF_SMALLEST);
    column->shift = scale == BF_SCALE_NONE || scale == BF_SCALE_MAGNITUDE ? 0 : (low + high) / 2;
    if (scale == BF_SCALE_NONE)
        column->scale = 1;
    else if (scale == BF_SCALE_MAGNITUDE)
        column->scale = size;
    else
        column->scale = constant ? 0 : (high - low) / 2;
}

void bf_learn_scaling(const bf_job *job, const bf_rows *rows, bf_scale inputs, bf_scale targets,
                      bendfit_column *columns)
{
    const bf_samples *samples = rows->samples;
    int64_t count = samples->inputs + samples->outputs;
    bf_local_pool pool = {.error = job->error};
    survey s = new_survey(job, &pool, rows);
    if (!bf_ok(job->error))
        return;
    for (int64_t j = 0; j < count; j++) {
        columns[j].low = INFINITY;
        columns[j].high = -INFINITY;
    }
    widen_to_extremes(job, &s, columns);
    for (int64_t j = 0; j < count; j++) {
        int64_t at = bf_place_in_row(samples, j);
        scale_by_extremes(job->error, &columns[j], j < samples->inputs ? inputs : targets,
                          s.first[at], s.second[at]);
    }
    if (inputs != BF_SCALE_STANDARD && targets != BF_SCALE_STANDARD)
        return;
    survey_moments(job, &s, columns);
    for (int64_t j = 0; j < count; j++) {
        if ((j < samples->inputs ? inputs : targets) != BF_SCALE_STANDARD)
            continue;
        double mean = s.first[bf_place_in_row(samples, j)] / rows->weight;
        double variance = s.second[bf_place_in_row(samples, j)] / rows->weight - mean * mean;
        columns[j].shift += columns[j].scale * mean;
        columns[j].scale *= sqrt(fmax(variance, DBL_EPSILON));
    }
}

static void scale_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    const survey *s = argument;
    int64_t pitch = s->rows->samples->pitch;
    bf_range range = bf_part(s->rows->count, s->parts, part);
    for (int64_t i = range.first; i < range.first + range.count; i++) {
        double *restrict row = bf_row(s->rows, i);
        for (int64_t j = 0; j < pitch; j++)
            row[j] = (row[j] - s->middle[j]) * s->factor[j];
    }
}

bool bf_scale_samples(const bf_job *job, const bendfit_column *columns, bf_samples *samples)
{
    bf_local_pool pool = {.error = job->error};
    bf_rows rows = {.samples = samples, .count = samples->rows};
    survey s = new_survey(job, &pool, &rows);
    if (!bf_ok(job->error))
        return false;
    adopt_scaling(&s, columns);
    bf_crew_each(job->crew, s.parts, scale_part, &s);
    return true;
}
