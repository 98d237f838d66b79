#include "model/predict.h"

#include "base/matrix.h"
#include "model/classes.h"

/* The chain rule, for one output of one row. */
static void unscale_slopes(const bendfit_model *model, int64_t k, double y, const double *x,
                           int64_t x_stride, const double *slopes, double *out, int64_t out_stride)
{
    double outer = bf_link_slope(&model->link.targets[k], y);
    for (int64_t j = 0; j < bf_user_inputs(&model->columns); j++)
        out[j * out_stride] =
            outer * slopes[j] * bf_input_slope(&model->columns, j, x[j * x_stride]);
}

/* With markers, the core's Jacobian is larger than the user's, and needs room of its own. */
static int64_t jacobian_room(const bendfit_model *model)
{
    return model->columns.blanks.markers > 0 ? bf_padded(model->outputs * model->inputs) : 0;
}

int64_t bf_row_doubles(const bendfit_model *model)
{
    return bf_padded(model->inputs + 1) + jacobian_room(model) +
           model->core.family->scratch(&model->core, 1);
}

static bf_query row_query(const bf_kernels *kernels, const bendfit_model *model, double *memory)
{
    int64_t pitch = bf_padded(model->inputs + 1);
    return (bf_query){.core = &model->core,
                      .kernels = kernels,
                      .x = memory,
                      .pitch = pitch,
                      .rows = 1,
                      .scratch = memory + pitch + jacobian_room(model)};
}

bool bf_predict_row(bf_error *error, const bf_kernels *kernels, const bendfit_model *model,
                    bool fill, double *memory, const double *x, double *y, double *jacobian)
{
    bf_query query = row_query(kernels, model, memory);
    bendfit_matrix row = bendfit_rows(x, 1, bf_user_inputs(&model->columns));
    if (!bf_scale_inputs(kernels, &model->columns, row, fill, memory, query.pitch))
        return bf_refuse_inputs(error, &model->columns, &row, fill);
    query.y = y;
    query.jacobian = jacobian && jacobian_room(model) > 0 ? memory + query.pitch : jacobian;
    model->core.family->evaluate(&query);
    if (model->link.classified)
        bf_to_probabilities(&query);
    for (int64_t k = 0; k < model->outputs; k++) {
        y[k] = bf_unscaled(&model->link.targets[k], y[k]);
        if (jacobian)
            unscale_slopes(model, k, y[k], x, 1, query.jacobian + k * model->inputs,
                           jacobian + k * row.columns, 1);
    }
    return true;
}

/* Takes one output's scaled Hessian to the user's units, given its Jacobian in those units. */
static void unscale_hessian(const bendfit_model *model, int64_t k, const double *x, double y,
                            const double *slopes, const double *scaled, double *hessian)
{
    const bendfit_column *target = &model->link.targets[k];
    for (int64_t a = 0; a < bf_user_inputs(&model->columns); a++)
        for (int64_t b = 0; b < bf_user_inputs(&model->columns); b++, hessian++) {
            *hessian = scaled[a * model->inputs + b];
            *hessian *= bf_link_slope(target, y) * (bf_input_slope(&model->columns, a, x[a]) *
                                                    bf_input_slope(&model->columns, b, x[b]));
            *hessian += slopes[a] * slopes[b] * bf_link_curvature(target, y);
            if (a == b)
                *hessian += slopes[a] * bf_input_curvature(&model->columns, a, x[a]);
        }
}

void bf_hessian(const bf_job *job, const bendfit_model *model, const double *x, double *hessian)
{
    int64_t inputs = model->inputs, given = bf_user_inputs(&model->columns);
    bf_local_pool pool = {.error = job->error};
    double *memory = bf_doubles(&pool, bf_row_doubles(model));
    double *y = bf_doubles(&pool, model->outputs);
    double *jacobian = bf_doubles(&pool, model->outputs * inputs);
    double *scaled = inputs > given ? bf_doubles(&pool, model->outputs * inputs * inputs) : hessian;
    if (!bf_ok(job->error) ||
        !bf_predict_row(job->error, job->kernels, model, job->fill, memory, x, y, jacobian))
        return;
    bf_query query = row_query(job->kernels, model, memory);
    bf_zero(scaled, model->outputs * inputs * inputs);
    model->core.family->hessian(job->error, &query, scaled);
    if (model->link.classified)
        bf_curve_probabilities(job->error, query, scaled);
    for (int64_t k = 0; k < model->outputs; k++)
        unscale_hessian(model, k, x, y[k], jacobian + k * given, scaled + k * inputs * inputs,
                        hessian + k * given * given);
}

typedef struct tile_buffers {
    bf_query query;
    double *x;
    bool faulty;
} tile_buffers;

/* Either x and y, or rows and predictions. */
typedef struct batch {
    const bendfit_model *model;
    const bendfit_matrix *x;
    const bendfit_buffer *y, *jacobian;
    const bf_rows *rows;
    double *predictions;
    int64_t count, tile_rows, parts;
    tile_buffers *buffers;
    bool fill;
} batch;

static void predict_user_tile(const batch *b, tile_buffers *own, bf_query query, int64_t first)
{
    const bendfit_model *model = b->model;
    const bendfit_matrix *x = b->x;
    bendfit_matrix tile = {x->data + first * x->row_stride, query.rows, x->columns, x->row_stride,
                           x->column_stride};
    if (!bf_scale_inputs(query.kernels, &model->columns, tile, b->fill, own->x, query.pitch)) {
        own->faulty = true;
        return;
    }
    model->core.family->evaluate(&query);
    if (model->link.classified)
        bf_to_probabilities(&query);
    for (int64_t k = 0; k < model->outputs; k++)
        for (int64_t i = 0, at = k; i < query.rows; i++, at += model->outputs) {
            double y = bf_unscaled(&model->link.targets[k], query.y[at]);
            *bf_place(b->y, first + i, k) = y;
            if (b->jacobian)
                unscale_slopes(model, k, y, x->data + (first + i) * x->row_stride, x->column_stride,
                               query.jacobian + at * model->inputs,
                               bf_place(b->jacobian, first + i, k * x->columns),
                               b->jacobian->column_stride);
        }
}

static void predict_sample_tile(const batch *b, const tile_buffers *own, bf_query query,
                                int64_t first)
{
    if (b->rows->index)
        query.kernels->gather(b->rows->samples->values, query.pitch, b->rows->index + first,
                              query.rows, own->x);
    else
        query.x = bf_row(b->rows, first);
    query.y = b->predictions + first * query.core->outputs;
    query.core->family->evaluate(&query);
}

/* Tiles start at multiples of their size whatever the parts are, so threads change no bit. */
static void predict_part(void *argument, int64_t part, int seat)
{
    const batch *b = argument;
    bf_range tiles = bf_part(bf_divide_up(b->count, b->tile_rows), b->parts, part);
    bf_query query = b->buffers[seat].query;
    for (int64_t t = tiles.first; t < tiles.first + tiles.count; t++) {
        query.rows = bf_min(b->tile_rows, b->count - t * b->tile_rows);
        if (b->x)
            predict_user_tile(b, &b->buffers[seat], query, t * b->tile_rows);
        else
            predict_sample_tile(b, &b->buffers[seat], query, t * b->tile_rows);
    }
}

static void predict_batch(const bf_job *job, batch *b, int64_t pitch)
{
    const bendfit_model *model = b->model;
    bf_local_pool pool = {.error = job->error};
    int64_t rows = b->tile_rows = bf_clamp(b->count, 1, model->core.tile_rows);
    int64_t tiles = bf_divide_up(b->count, rows);
    b->parts = bf_clamp(bf_min(b->count * (model->core.size + 64) / 200000, tiles), 1, 256);
    int seats = (int)bf_min(b->parts, bf_crew_size(job->crew));
    const void *prepared = b->jacobian && model->core.family->prepare
                               ? model->core.family->prepare(&model->core, &pool)
                               : NULL;
    b->buffers = bf_allocate(&pool, seats, sizeof *b->buffers);
    for (int seat = 0; b->buffers && seat < seats; seat++) {
        tile_buffers *own = &b->buffers[seat];
        own->x = bf_doubles(&pool, rows * pitch);
        own->query = (bf_query){&model->core, job->kernels, own->x, pitch, .prepared = prepared};
        own->query.scratch = bf_doubles(&pool, model->core.family->scratch(&model->core, rows));
        own->query.y = bf_doubles(&pool, rows * model->outputs);
        if (b->jacobian)
            own->query.jacobian = bf_doubles(&pool, rows * model->outputs * model->inputs);
    }
    if (bf_ok(job->error))
        bf_crew_each(job->crew, b->parts, predict_part, b);
    for (int seat = 0; b->x && b->buffers && seat < seats && bf_ok(job->error); seat++)
        if (b->buffers[seat].faulty)
            bf_refuse_inputs(job->error, &model->columns, b->x, b->fill);
}

void bf_predict(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                const bendfit_buffer *y, const bendfit_buffer *jacobian)
{
    batch b = {model, .x = x, .y = y, .jacobian = jacobian, .count = x->rows, .fill = job->fill};
    predict_batch(job, &b, model->inputs + 1);
}

bf_predictions bf_predict_rows(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                               const bf_rows *rows)
{
    bf_predictions p = {*rows, bf_doubles(pool, rows->count * model->outputs)};
    batch b = {model, .rows = rows, .predictions = p.values, .count = rows->count};
    if (bf_ok(job->error))
        predict_batch(job, &b, rows->samples->pitch);
    return p;
}
