/* The one copy of the training data, and subsets of its rows. */
#pragma once

#include "base/pool.h"
#include "base/processes.h"

#include <math.h>

/* Each row is its inputs, a 1 for the biases, its targets and, if there are weights, its weight. */
typedef struct bf_samples {
    int64_t rows, inputs, outputs, pitch;
    bool weighted;
    double *values;
    const uint32_t *origin; /* each row's number in the user's data; null if none was dropped */
    const float *singles;   /* in place of `values`, in the copy for single precision */
    const struct bf_components *components; /* may be null */
    double *slopes; /* null, or rows x outputs x inputs derivatives; NaN where one is not known */
    double known_slopes; /* in a row, on average */
    double slope_weight; /* of a slope's square error in a network's loss, beside a value's */
} bf_samples;

/* A few targets from which the many can be mixed: y = scores x mixing, where the rows of `mixing`
 * are orthogonal. A mean square of scores is that of the y which they make. */
typedef struct bf_components {
    bf_samples samples; /* the same rows, with the scores as targets, the largest first */
    double *mixing;
} bf_components;

/* What a network is trained on. */
static inline const bf_samples *bf_trained_samples(const bf_samples *samples)
{
    return samples->components && samples->components->samples.outputs < samples->outputs
               ? &samples->components->samples
               : samples;
}

static inline int64_t bf_origin(const bf_samples *samples, int64_t row)
{
    return samples->origin ? samples->origin[row] : row;
}

typedef struct bf_rows {
    const bf_samples *samples;
    const uint32_t *index; /* null: the first `count` rows */
    int64_t count;
    double total, weight; /* rows, and the sum of their weights, over all processes */
} bf_rows;

/* The rows with these numbers in other samples. */
static inline bf_rows bf_same_rows(const bf_samples *samples, bf_rows rows)
{
    rows.samples = samples;
    return rows;
}

static inline int64_t bf_row_number(const bf_rows *rows, int64_t i)
{
    return rows->index ? rows->index[i] : i;
}

static inline double *bf_row(const bf_rows *rows, int64_t i)
{
    return rows->samples->values + bf_row_number(rows, i) * rows->samples->pitch;
}

/* Where a column lies in a row. The inputs count first, then the targets. */
static inline int64_t bf_place_in_row(const bf_samples *samples, int64_t column)
{
    return column + (column >= samples->inputs);
}

/* How many leading entries of a row hold all but its weight. */
static inline int64_t bf_unweighted_size(const bf_samples *samples)
{
    return samples->pitch - samples->weighted;
}

static inline bf_real *bf_targets(const bf_samples *samples, const bf_real *row)
{
    return (bf_real *)row + bf_place_in_row(samples, samples->inputs);
}

static inline double *bf_cell(const bf_samples *samples, int64_t row, int64_t column)
{
    return samples->values + row * samples->pitch + bf_place_in_row(samples, column);
}

/* One target's derivatives in one row. */
static inline double *bf_slopes(const bf_samples *samples, int64_t row, int64_t target)
{
    return samples->slopes + (row * samples->outputs + target) * samples->inputs;
}

static inline bf_real bf_weight(const bf_samples *samples, const bf_real *row)
{
    return samples->weighted ? row[samples->pitch - 1] : 1;
}

/* Completes a line of a least-squares problem: puts the row's targets after its `terms` entries,
 * and multiplies all by the root of its weight. */
void bf_weigh_row(const bf_samples *samples, const double *row, double *line, int64_t terms);

/* The value or, if the column asks for that, its logarithm. */
static inline double bf_logged(const bendfit_column *column, double value)
{
    return column->logarithm ? log(value < column->floor && isfinite(value) ? column->floor : value)
                             : value;
}

/* Zeros, but for the 1 in each row. */
bf_samples bf_samples_new(bf_pool *pool, int64_t rows, int64_t inputs, int64_t outputs,
                          bool weighted);

/* The inputs and weights of other samples, with so many targets of 0. */
bf_samples bf_samples_like(bf_pool *pool, const bf_samples *other, int64_t outputs);

/* Gives samples the slopes, if there are any, of these targets of others (null: of all). Further
 * rows have none. */
void bf_share_slopes(bf_pool *pool, const bf_samples *other, const int64_t *targets,
                     bf_samples *samples);

/* Copies and checks the data, takes the columns' logarithms, and drops the rows of weight 0. */
bool bf_samples_read(const bf_job *job, bf_pool *pool, const bendfit_data *data,
                     const bendfit_column *columns, bf_samples *samples);

void bf_drop_rows(bf_pool *pool, bf_samples *samples, const bool *dropped);

bf_rows bf_rows_of(const bf_job *job, const bf_samples *samples, const uint32_t *index,
                   int64_t count);

/* The mean over the outputs, on this process, without regard to weights. */
double bf_target_variance(const bf_rows *rows);

/* How many parts a light pass over the rows is cut into; at most BF_MAX_PARTS. */
enum { BF_MAX_PARTS = 16 };
int64_t bf_light_parts(int64_t rows, int64_t columns);

/* The largest size of a value, and the least size of a column that varies: squares of errors must
 * neither overflow nor vanish. */
#define BF_LARGEST 1e150
#define BF_SMALLEST 1e-150

/* Whether a value can be used; if not, records why. The row counts from 0. */
bool bf_check_value(bf_error *error, int64_t row, const bendfit_column *column, double value);
/* The same for every value and weight, row by row. `y` may have no columns. */
bool bf_check_values(bf_error *error, const bendfit_data *data, const bendfit_column *columns);
bool bf_check_some_weight(bf_error *error, double weight, int64_t rows_given);
