/* A piecewise-linear curve as a network: a constant, plus for each segment one hard sigmoid that is
 * flat, climbs with the segment, and is flat again. */
#include "base/matrix.h"
#include "choose/method.h"
#include "model/network_family.h"
#include "model/score.h"
#include "study/polyline.h"
#include "study/study.h"

#include <float.h>
#include <stdlib.h>

enum { BISECTIONS = 60, SMOOTHING_ROWS = 20000, MOST_LM_PARAMETERS = 400 };

typedef struct curve {
    bf_point *points, *vertices, *scratch;
    int64_t count, vertex_count;
    double low, high, rounding; /* of y */
} curve;

static int by_x(const void *left, const void *right)
{
    double a = ((const bf_point *)left)->x, b = ((const bf_point *)right)->x;
    return (a > b) - (a < b);
}

static bool read_points(bf_error *error, const bendfit_model *model, const bendfit_data *data,
                        curve *c)
{
    bool sorted = true;
    for (int64_t i = 0; i < data->x.rows; i++) {
        bf_point p = c->points[i] = (bf_point){bf_at(&data->x, i, 0), bf_at(&data->y, i, 0)};
        if (!(fabs(p.x) + fabs(p.y) <= BF_LARGEST) &&
            !(bf_check_value(error, i, &model->columns.each[0], p.x) &&
              bf_check_value(error, i, &model->columns.each[1], p.y)))
            return false;
        sorted &= i == 0 || c->points[i - 1].x <= p.x;
        c->low = i == 0 || p.y < c->low ? p.y : c->low;
        c->high = i == 0 || p.y > c->high ? p.y : c->high;
    }
    if (!sorted)
        qsort(c->points, (size_t)data->x.rows, sizeof *c->points, by_x);
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (c->count == 0 || c->points[i].x > c->points[c->count - 1].x)
            c->points[c->count++] = c->points[i];
        else if (c->points[i].y != c->points[c->count - 1].y)
            return bf_fail(error, BENDFIT_ERROR_DATA,
                           "at %s = %.17g there are two values, %g and %g; a curve has one",
                           model->columns.each[0].name, c->points[i].x, c->points[c->count - 1].y,
                           c->points[i].y);
    }
    c->rounding = 4 * DBL_EPSILON * fmax(fabs(c->low), fabs(c->high));
    return c->count > 1 ||
           bf_fail(error, BENDFIT_ERROR_DATA, "a curve needs at least 2 different points");
}

static double error_of(const curve *c)
{
    return bf_polyline_error(c->points, c->count, c->vertices, c->vertex_count);
}

/* The curve touches the tube, so the tube is narrowed a little to leave room for rounding. */
static void within_error(curve *c, double max_error, int64_t most)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        double margin = (1e-9 * max_error + 16 * c->rounding) * pow(100, attempt);
        if (max_error < 4 * margin)
            break;
        c->vertex_count = bf_fewest_segments(c->points, c->count, max_error - margin, most,
                                             c->scratch, c->vertices);
        if (c->vertex_count > most || error_of(c) <= max_error - margin / 2)
            return;
    }
    c->vertex_count = bf_exact_polyline(c->points, c->count, c->rounding, c->vertices);
}

static void within_segments(curve *c, int64_t segments)
{
    double low = c->rounding, high = c->high - c->low;
    within_error(c, 0, c->count);
    if (c->vertex_count <= segments + 1)
        return;
    for (int i = 0; i < BISECTIONS && high > low * (1 + 1e-7); i++) {
        double middle = sqrt(low) * sqrt(high);
        within_error(c, middle, segments + 1);
        *(c->vertex_count <= segments + 1 ? &high : &low) = middle;
    }
    within_error(c, high, c->count);
}

static void span_column(bendfit_column *column, double low, double high)
{
    *column = (bendfit_column){.name = column->name,
                               .shift = (low + high) / 2,
                               .scale = high > low ? (high - low) / 2 : 1,
                               .low = low,
                               .high = high};
}

static void build_network(bendfit_model *model, const curve *c)
{
    int64_t segments = c->vertex_count - 1;
    bendfit_column *x = &model->columns.each[0], *y = &model->columns.each[1];
    span_column(x, c->points[0].x, c->points[c->count - 1].x);
    span_column(y, c->low, c->high);
    bf_seal_columns(&model->columns);
    if (!bf_core_as_network(&model->pool, &model->core, NULL, &(bf_widths){1, {segments}},
                            bf_find_activation("hard-sigmoid")))
        return;
    const bf_layer *hidden = bf_network_of(&model->core)->layers, *output = hidden + 1;
    model->core.theta[output->biases] = bf_scaled(y, c->vertices[0].y);
    for (int64_t s = 0; s < segments; s++) {
        double from = bf_scaled(x, c->vertices[s].x), to = bf_scaled(x, c->vertices[s + 1].x);
        double steepness = 4 / fmax(to - from, DBL_EPSILON);
        model->core.theta[hidden->weights + s] = steepness;
        model->core.theta[hidden->biases + s] = -2 - steepness * from;
        model->core.theta[output->weights + s] =
            bf_scaled(y, c->vertices[s + 1].y) - bf_scaled(y, c->vertices[s].y);
    }
    model->report.segments = (double)segments;
    model->report.max_error = error_of(c);
}

bendfit_model *bf_curve(const bf_job *job, const bendfit_data *data, double max_error,
                        int64_t segments)
{
    bf_local_pool pool = {.error = job->error};
    int64_t rows = data->x.rows;
    bendfit_model *model = bf_model_new(job->error, 1, 1, data->input_names, data->output_names);
    curve c = {.points = bf_allocate(&pool, rows, sizeof(bf_point)),
               .vertices = bf_allocate(&pool, rows + 1, sizeof(bf_point)),
               .scratch = bf_allocate(&pool, 2 * rows + 2, sizeof(bf_point))};
    if (bf_ok(job->error) && read_points(job->error, model, data, &c)) {
        if (segments > 0)
            within_segments(&c, bf_min(segments, rows));
        else
            within_error(&c, fmin(max_error, c.high - c.low), c.count);
        model->report.rows = (double)rows;
        build_network(model, &c);
    }
    return bf_model_finish(model);
}

bendfit_model *bf_smooth(const bf_job *job, const bendfit_data *data, const bendfit_model *kinked)
{
    bendfit_model *start = bf_model_like(job->error, kinked);
    bf_widths hidden = bf_network_widths(bf_network_of(&kinked->core));
    if (!start || !bf_core_as_network(&start->pool, &start->core, NULL, &hidden,
                                      bf_find_activation("sigmoid")))
        return bf_model_finish(start);
    bf_copy(start->core.theta, kinked->core.theta, kinked->core.size);
    bool small = start->core.parameters <= MOST_LM_PARAMETERS;
    bf_options options = {0};
    bf_set_option(job->error, &options, BF_OPT_SOLVER, small ? "lm" : "lbfgs");
    bf_set_option(job->error, &options, BF_OPT_L2, "0");
    bendfit_data sample = bf_thinned(*data, SMOOTHING_ROWS);
    bendfit_model *model = bf_fit_model(job, &options, &sample, NULL, start);
    bendfit_model_free(start);
    bendfit_errors errors;
    if (model && bf_evaluate(job, model, data, &errors, NULL)) {
        model->report.rows = (double)data->x.rows;
        model->report.segments = (double)hidden.units[0];
        model->report.max_error = errors.worst_absolute;
        model->report.train_mse = errors.mse;
    }
    return bf_model_finish(model);
}
