#include "model/predict.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "simd/kernels.h"

/* Returns whether all values were usable. */
static inline bool scale_rows(const bf_query *query, bendfit_matrix x, double *u)
{
    const bendfit_model *model = query->model;
    if (x.column_stride != 1 || model->logarithms) {
        bf_read_rows(&x, (bf_range){0, x.rows}, u, query->pitch);
        for (int64_t j = 0; model->logarithms && j < x.columns; j++)
            for (int64_t i = 0; model->columns[j].logarithm && i < x.rows; i++)
                u[i * query->pitch + j] = log(u[i * query->pitch + j]);
        x = (bendfit_matrix){u, x.rows, x.columns, query->pitch, 1};
    }
    return query->kernels->scale(x.data, x.row_stride, x.rows, x.columns, model->shifts,
                                 model->factors, BF_LARGEST, u, query->pitch);
}

/* d scaled / d value, and d value / d scaled. */

static double input_slope(const bendfit_model *model, int64_t j, double x)
{
    return model->columns[j].logarithm ? model->factors[j] / x : model->factors[j];
}

static double output_slope(const bendfit_column *column, double y)
{
    return column->logarithm ? column->scale * y : column->scale;
}

/* The chain rule, for one output of one row. */
static void unscale_slopes(const bendfit_model *model, int64_t k, double y, const double *x,
                           int64_t x_stride, const double *slopes, double *out, int64_t out_stride)
{
    double outer = output_slope(&model->columns[model->inputs + k], y);
    for (int64_t j = 0; j < model->inputs; j++)
        out[j * out_stride] = outer * slopes[j] * input_slope(model, j, x[j * x_stride]);
}

static bool find_fault(bf_error *error, const bendfit_model *model, const bendfit_matrix *x)
{
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->columns; j++)
            if (!bf_check_value(error, i, &model->columns[j], bf_at(x, i, j)))
                return false;
    return true;
}

int64_t bf_row_doubles(const bendfit_model *model)
{
    return bf_whole_lines(model->inputs + 1) + model->family->scratch(model, 1);
}

bool bf_row_needs_guard(const bendfit_model *model)
{
    if (model->family != &bf_network_family)
        return !bf_blas_unguarded(model->terms, bf_max(model->inputs, model->outputs));
    for (int l = 0; l <= model->network.depth - model->network.single_output; l++)
        if (!bf_blas_unguarded(model->network.layers[l].span, model->network.layers[l].inputs + 1))
            return true;
    return false;
}

static bf_query row_query(const bf_kernels *kernels, const bendfit_model *model, double *memory)
{
    int64_t pitch = bf_whole_lines(model->inputs + 1);
    return (bf_query){.model = model,
                      .kernels = kernels,
                      .x = memory,
                      .pitch = pitch,
                      .rows = 1,
                      .scratch = memory + pitch};
}

bool bf_predict_row(bf_error *error, const bf_kernels *kernels, const bendfit_model *model,
                    double *memory, const double *x, double *y, double *jacobian)
{
    bf_query query = row_query(kernels, model, memory);
    if (!scale_rows(&query, bendfit_rows(x, 1, model->inputs), memory))
        return find_fault(error, model, &(bendfit_matrix){x, 1, model->inputs, 0, 1});
    query.y = y;
    query.jacobian = jacobian;
    model->family->evaluate(&query);
    for (int64_t k = 0; k < model->outputs; k++) {
        y[k] = bf_unscaled(&model->columns[model->inputs + k], y[k]);
        if (jacobian)
            unscale_slopes(model, k, y[k], x, 1, jacobian + k * model->inputs,
                           jacobian + k * model->inputs, 1);
    }
    return true;
}

/* Takes one output's scaled Hessian to the user's units, given its Jacobian in those units. */
static void unscale_hessian(const bendfit_model *model, int64_t k, const double *x, double y,
                            const double *slopes, double *hessian)
{
    const bendfit_column *target = &model->columns[model->inputs + k];
    for (int64_t a = 0; a < model->inputs; a++)
        for (int64_t b = 0; b < model->inputs; b++, hessian++) {
            *hessian *= output_slope(target, y) *
                        (input_slope(model, a, x[a]) * input_slope(model, b, x[b]));
            if (target->logarithm)
                *hessian += slopes[a] * slopes[b] / y;
            if (a == b && model->columns[a].logarithm)
                *hessian -= slopes[a] / x[a];
        }
}

bool bf_hessian(const bf_job *job, const bendfit_model *model, const double *x, double *hessian)
{
    int64_t inputs = model->inputs;
    bf_pool pool = {.error = job->error};
    double *memory = bf_doubles(&pool, bf_row_doubles(model));
    double *y = bf_doubles(&pool, model->outputs);
    double *jacobian = bf_doubles(&pool, model->outputs * inputs);
    if (jacobian && bf_predict_row(job->error, job->kernels, model, memory, x, y, jacobian)) {
        bf_query query = row_query(job->kernels, model, memory);
        bf_zero(hessian, model->outputs * inputs * inputs);
        model->family->hessian(job->error, &query, hessian);
        for (int64_t k = 0; k < model->outputs; k++)
            unscale_hessian(model, k, x, y[k], jacobian + k * inputs,
                            hessian + k * inputs * inputs);
    }
    bf_pool_free(&pool);
    return bf_ok(job->error);
}

typedef struct desk {
    bf_query query;
    double *x;
    bool faulty;
} desk;

/* Either x and y, or rows and predictions. */
typedef struct batch {
    const bendfit_matrix *x;
    const bendfit_buffer *y, *jacobian;
    const bf_rows *rows;
    double *predictions;
    int64_t count, tile_rows, parts;
    desk *desks;
} batch;

static void predict_user_tile(const batch *b, desk *own, bf_query query, int64_t first)
{
    const bendfit_model *model = query.model;
    const bendfit_matrix *x = b->x;
    bendfit_matrix tile = {x->data + first * x->row_stride, query.rows, x->columns, x->row_stride,
                           x->column_stride};
    if (!scale_rows(&query, tile, own->x)) {
        own->faulty = true;
        return;
    }
    model->family->evaluate(&query);
    for (int64_t k = 0; k < model->outputs; k++)
        for (int64_t i = 0, at = k; i < query.rows; i++, at += model->outputs) {
            double y = bf_unscaled(&model->columns[model->inputs + k], query.y[at]);
            *bf_place(b->y, first + i, k) = y;
            if (b->jacobian)
                unscale_slopes(model, k, y, x->data + (first + i) * x->row_stride, x->column_stride,
                               query.jacobian + at * model->inputs,
                               bf_place(b->jacobian, first + i, k * model->inputs),
                               b->jacobian->column_stride);
        }
}

static void predict_sample_tile(const batch *b, const desk *own, bf_query query, int64_t first)
{
    if (b->rows->index)
        query.kernels->gather(b->rows->samples->values, query.pitch, b->rows->index + first,
                              query.rows, own->x);
    else
        query.x = bf_row(b->rows, first);
    query.y = b->predictions + first * query.model->outputs;
    query.model->family->evaluate(&query);
}

/* Tiles start at multiples of their size whatever the parts are, so threads change no bit. */
static void predict_part(void *argument, int64_t part, int seat)
{
    const batch *b = argument;
    bf_range tiles = bf_part(bf_divide_up(b->count, b->tile_rows), b->parts, part);
    bf_query query = b->desks[seat].query;
    for (int64_t t = tiles.first; t < tiles.first + tiles.count; t++) {
        query.rows = bf_min(b->tile_rows, b->count - t * b->tile_rows);
        if (b->x)
            predict_user_tile(b, &b->desks[seat], query, t * b->tile_rows);
        else
            predict_sample_tile(b, &b->desks[seat], query, t * b->tile_rows);
    }
}

static bool predict_batch(const bf_job *job, const bendfit_model *model, batch *b, int64_t pitch)
{
    bf_pool pool = {.error = job->error};
    int64_t rows = b->tile_rows = bf_clamp(b->count, 1, model->family->tile_rows(model));
    int64_t tiles = bf_divide_up(b->count, rows);
    b->parts = bf_clamp(bf_min(b->count * (model->size + 64) / 200000, tiles), 1, 256);
    int seats = (int)bf_min(b->parts, bf_crew_size(job->crew));
    const double *prepared =
        b->jacobian && model->family->prepare ? model->family->prepare(model, &pool) : NULL;
    b->desks = bf_allocate(&pool, seats, sizeof *b->desks);
    for (int seat = 0; b->desks && seat < seats; seat++) {
        desk *own = &b->desks[seat];
        own->x = bf_doubles(&pool, rows * pitch);
        own->query = (bf_query){model, job->kernels, own->x, pitch, .prepared = prepared};
        own->query.scratch = bf_doubles(&pool, model->family->scratch(model, rows));
        own->query.y = bf_doubles(&pool, rows * model->outputs);
        if (b->jacobian)
            own->query.jacobian = bf_doubles(&pool, rows * model->outputs * model->inputs);
    }
    if (bf_ok(job->error))
        bf_crew_each(job->crew, b->parts, predict_part, b);
    for (int seat = 0; b->x && b->desks && seat < seats && bf_ok(job->error); seat++)
        if (b->desks[seat].faulty)
            find_fault(job->error, model, b->x);
    bf_pool_free(&pool);
    return bf_ok(job->error);
}

bool bf_predict(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                const bendfit_buffer *y, const bendfit_buffer *jacobian)
{
    batch b = {.x = x, .y = y, .jacobian = jacobian, .count = x->rows};
    return predict_batch(job, model, &b, model->inputs + 1);
}

bool bf_predict_samples(const bf_job *job, const bendfit_model *model, const bf_rows *rows,
                        double *predictions)
{
    batch b = {.rows = rows, .predictions = predictions, .count = rows->count};
    return bf_ok(job->error) && predict_batch(job, model, &b, rows->samples->pitch);
}

double bf_mean_square_error(const bf_job *job, const bendfit_model *model, const bf_rows *rows,
                            const double *predictions)
{
    const bf_samples *samples = rows->samples;
    double sum = 0;
    for (int64_t i = 0; i < rows->count && bf_ok(job->error); i++) {
        const double *row = bf_row(rows, i), *targets = bf_targets(samples, row);
        double weight = bf_weight(samples, row);
        for (int64_t k = 0; k < samples->outputs && weight > 0; k++) {
            const bendfit_column *column = model ? &model->columns[model->inputs + k] : NULL;
            double f = predictions[i * samples->outputs + k], error = f - targets[k];
            if (column && column->logarithm)
                error = bf_unscaled(column, f) - bf_unscaled(column, targets[k]);
            else if (column)
                error *= column->scale;
            sum += weight * error * error;
        }
    }
    bf_sum(job, &sum, 1);
    return sum / ((double)samples->outputs * rows->weight);
}

double bf_error_on(const bf_job *job, const bendfit_model *model, const bf_rows *rows)
{
    bf_pool pool = {.error = job->error};
    double *predictions = bf_doubles(&pool, rows->count * model->outputs);
    bf_predict_samples(job, model, rows, predictions);
    double error = bf_mean_square_error(job, model, rows, predictions);
    bf_pool_free(&pool);
    return error;
}

double bf_distance_outside(const bendfit_model *model, const double *x, int64_t stride)
{
    double squares = 0;
    for (int64_t j = 0; j < model->inputs; j++) {
        const bendfit_column *column = &model->columns[j];
        double value = x[j * stride], low = column->low, high = column->high;
        if (value >= low && value <= high)
            continue;
        double edge = value < low ? low : high;
        double beyond = column->logarithm ? log(value / edge) : value - edge;
        double side = column->logarithm ? log(high / low) : high - low;
        /* Of a column that never varied, the data says nothing at any other value. */
        squares += column->scale > 0 && side > 0 ? beyond / side * (beyond / side) : 1;
    }
    return sqrt(squares);
}
