#include "engine/samples.h"

#include "base/matrix.h"

int64_t bf_light_parts(int64_t rows, int64_t columns)
{
    return bf_clamp(bf_min(rows * columns / 32768, rows / 64), 1, BF_MAX_PARTS);
}

bool bf_check_value(bf_error *error, int64_t row, const bendfit_column *column, double value)
{
    if (fabs(bf_logged(column, value)) <= BF_LARGEST)
        return true;
    const char *cause = !isfinite(value) ? "is not a finite number; NaN and inf are refused"
                        : fabs(value) > BF_LARGEST ? "is too large; the limit is 1e150"
                                                   : "has no logarithm";
    return bf_fail(error, BENDFIT_ERROR_DATA, "row %lld, column \"%s\": %g %s", (long long)row + 1,
                   column->name, value, cause);
}

bool bf_check_values(bf_error *error, const bendfit_data *data, const bendfit_column *columns)
{
    int64_t inputs = data->x.columns;
    for (int64_t i = 0; i < data->x.rows; i++) {
        for (int64_t j = 0; j < inputs + data->y.columns; j++) {
            double value = j < inputs ? bf_at(&data->x, i, j) : bf_at(&data->y, i, j - inputs);
            if (!bf_check_value(error, i, &columns[j], value))
                return false;
        }
        if (data->weights && !(data->weights[i] >= 0 && data->weights[i] <= BF_LARGEST))
            return bf_fail(error, BENDFIT_ERROR_DATA,
                           "row %lld: its weight is %g; weights are finite and not negative",
                           (long long)i + 1, data->weights[i]);
    }
    return true;
}

bool bf_check_some_weight(bf_error *error, double weight, int64_t rows_given)
{
    if (!(weight > 0))
        bf_fail(error, BENDFIT_ERROR_DATA, "%s",
                rows_given > 0 ? "the weight of every row is zero" : "there are no rows");
    return bf_ok(error);
}

typedef struct reading {
    const bendfit_data *data;
    const bendfit_column *columns;
    bf_samples *samples;
    int64_t parts;
    bool faulty[BF_MAX_PARTS];
} reading;

static void take_logarithms(const reading *r, double *values, int64_t count)
{
    const bf_samples *samples = r->samples;
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        double *column = values + bf_place_in_row(samples, j);
        for (int64_t i = 0; r->columns[j].logarithm && i < count; i++)
            column[i * samples->pitch] = bf_logged(&r->columns[j], column[i * samples->pitch]);
    }
}

static void read_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    reading *r = argument;
    const bf_samples *samples = r->samples;
    bf_range rows = bf_part(samples->rows, r->parts, part);
    int64_t pitch = samples->pitch, strip = bf_divide_up(2048, pitch), faults = 0;
    for (int64_t first = rows.first; first < rows.first + rows.count; first += strip) {
        bf_range some = {first, bf_min(strip, rows.first + rows.count - first)};
        double *values = samples->values + first * pitch;
        bf_read_rows(&r->data->x, some, values, pitch);
        bf_read_rows(&r->data->y, some, bf_targets(samples, values), pitch);
        for (int64_t i = 0; i < some.count; i++)
            values[i * pitch + samples->inputs] = 1;
        for (int64_t i = 0; samples->weighted && i < some.count; i++) {
            values[i * pitch + pitch - 1] = r->data->weights[first + i];
            faults += r->data->weights[first + i] < 0;
        }
        take_logarithms(r, values, some.count);
        for (int64_t i = 0; i < some.count * pitch; i++)
            faults += !(fabs(values[i]) <= BF_LARGEST);
    }
    r->faulty[part] = faults > 0;
}

static bf_samples allocate(bf_pool *pool, int64_t rows, int64_t inputs, int64_t outputs,
                           bool weighted)
{
    int64_t pitch = inputs + 1 + outputs + weighted;
    return (bf_samples){rows,  inputs,   outputs,
                        pitch, weighted, .values = bf_doubles(pool, rows * pitch)};
}

bf_samples bf_samples_new(bf_pool *pool, int64_t rows, int64_t inputs, int64_t outputs,
                          bool weighted)
{
    bf_samples samples = allocate(pool, rows, inputs, outputs, weighted);
    for (int64_t i = 0; samples.values && i < rows; i++)
        samples.values[i * samples.pitch + inputs] = 1;
    return samples;
}

bf_samples bf_samples_like(bf_pool *pool, const bf_samples *other, int64_t outputs)
{
    bf_samples samples = bf_samples_new(pool, other->rows, other->inputs, outputs, other->weighted);
    for (int64_t i = 0; samples.values && i < samples.rows; i++) {
        bf_copy(bf_cell(&samples, i, 0), bf_cell(other, i, 0), samples.inputs);
        if (samples.weighted)
            samples.values[(i + 1) * samples.pitch - 1] = bf_weight(other, bf_cell(other, i, 0));
    }
    return samples;
}

void bf_share_slopes(bf_pool *pool, const bf_samples *other, const int64_t *targets,
                     bf_samples *samples)
{
    if (!other->slopes)
        return;
    samples->slopes = bf_doubles(pool, samples->rows * samples->outputs * samples->inputs);
    samples->slope_weight = other->slope_weight;
    int64_t known = 0;
    for (int64_t i = 0; samples->slopes && i < samples->rows; i++)
        for (int64_t k = 0; k < samples->outputs; k++)
            for (int64_t j = 0; j < samples->inputs; j++) {
                double slope =
                    i < other->rows ? bf_slopes(other, i, targets ? targets[k] : k)[j] : NAN;
                known += !isnan(bf_slopes(samples, i, k)[j] = slope);
            }
    samples->known_slopes = (double)known / (double)samples->rows;
    samples->slopes = known ? samples->slopes : NULL;
}

void bf_drop_rows(bf_pool *pool, bf_samples *samples, const bool *dropped)
{
    uint32_t *origin = bf_allocate(pool, samples->rows, sizeof *origin);
    if (!origin)
        return;
    int64_t kept = 0, pitch = samples->pitch;
    for (int64_t i = 0; i < samples->rows; i++) {
        if (dropped[i])
            continue;
        origin[kept] = (uint32_t)bf_origin(samples, i);
        memmove(samples->values + kept++ * pitch, samples->values + i * pitch,
                (size_t)pitch * sizeof(double));
    }
    samples->rows = kept;
    samples->origin = origin;
}

static bool drop_weightless(bf_pool *pool, const double *weights, bf_samples *samples)
{
    bf_local_pool scratch = {.error = pool->error};
    bool *dropped = bf_allocate(&scratch, samples->rows, sizeof *dropped), any = false;
    for (int64_t i = 0; dropped && i < samples->rows; i++)
        any |= dropped[i] = weights[i] == 0;
    if (any)
        bf_drop_rows(pool, samples, dropped);
    return bf_ok(pool->error);
}

bool bf_samples_read(const bf_job *job, bf_pool *pool, const bendfit_data *data,
                     const bendfit_column *columns, bf_samples *samples)
{
    *samples =
        allocate(pool, data->x.rows, data->x.columns, data->y.columns, data->weights != NULL);
    if (!samples->values)
        return false;
    reading r = {data, columns, samples, bf_light_parts(samples->rows, samples->pitch), {false}};
    bf_crew_each(job->crew, r.parts, read_part, &r);
    for (int64_t part = 0; part < r.parts; part++)
        if (r.faulty[part])
            return bf_check_values(job->error, data, columns);
    return !data->weights || drop_weightless(pool, data->weights, samples);
}

void bf_weigh_row(const bf_samples *samples, const double *row, double *line, int64_t terms)
{
    bf_copy(line + terms, bf_targets(samples, row), samples->outputs);
    if (!samples->weighted)
        return;
    double root = sqrt(bf_weight(samples, row));
    for (int64_t j = 0; j < terms + samples->outputs; j++)
        line[j] *= root;
}

bf_rows bf_rows_of(const bf_job *job, const bf_samples *samples, const uint32_t *index,
                   int64_t count)
{
    bf_rows rows = {.samples = samples, .index = index, .count = count};
    double sums[2] = {(double)count, samples->weighted ? 0 : (double)count};
    for (int64_t i = 0; samples->weighted && i < count; i++)
        sums[1] += bf_weight(samples, bf_row(&rows, i));
    bf_sum(job, sums, 2);
    rows.total = sums[0];
    rows.weight = sums[1];
    return rows;
}

double bf_target_variance(const bf_rows *rows)
{
    double variance = 0, n = (double)rows->count;
    for (int64_t k = 0; k < rows->samples->outputs; k++) {
        double mean = 0;
        for (int64_t i = 0; i < rows->count; i++)
            mean += bf_targets(rows->samples, bf_row(rows, i))[k] / n;
        for (int64_t i = 0; i < rows->count; i++) {
            double step = bf_targets(rows->samples, bf_row(rows, i))[k] - mean;
            variance += step * step / n;
        }
    }
    return variance / (double)rows->samples->outputs;
}
