#include "train/linear_descent.h"

#include "base/matrix.h"
#include "linalg/products.h"
#include "model/linear_family.h"
#include "optim/penalty.h"

enum { TILE_ROWS = 64, MOST_STEPS = 5000, USUAL_ROUGH_STEPS = 40 };

/* The descent ends after a few steps in a row that each gain less than this part of the loss. */
static const double FULL_TOLERANCE = 1e-13, ROUGH_TOLERANCE = 1e-4;
enum { IDLE_STEPS = 3 };

/* One part of the rows: a tile of them, their terms and outputs, and the sums so far. */
typedef struct workspace {
    double *rows, *terms, *outputs, *tables, *gradient, loss;
} workspace;

/* Its vector has a row of `pitch` for each term. */
typedef struct linear_loss {
    bf_objective objective;
    const bf_linear *linear;
    const bf_loss *loss;
    const bf_rows *rows;
    int64_t pitch, parts;
    const double *theta;
    workspace each[BF_MAX_PARTS];
} linear_loss;

static double pass_work(const bf_rows *rows, int64_t terms)
{
    double outputs = (double)rows->samples->outputs;
    return rows->total *
           ((double)terms * (2 * (double)bf_padded((int64_t)outputs) + 16) + 200 * outputs);
}

static void add_tile(const linear_loss *self, workspace *w, bf_range tile)
{
    const bf_samples *samples = self->rows->samples;
    const bf_basis *basis = &self->linear->basis;
    for (int64_t i = 0; i < tile.count; i++) {
        double *row = w->rows + i * samples->pitch;
        bf_copy(row, bf_row(self->rows, tile.first + i), samples->pitch);
        if (!bf_basis_is_plain(basis->choice))
            bf_basis_tables(basis, row, 0, w->tables);
        bf_basis_values(basis, row, w->tables, w->terms + i * basis->count);
    }
    bf_operand terms = {w->terms + !basis->choice.intercept, basis->count};
    bf_product(tile.count, self->pitch, self->linear->terms, terms,
               (bf_operand){self->theta, self->pitch}, w->outputs, self->pitch);
    w->loss +=
        self->loss->over_rows(samples, w->rows, tile.count, w->outputs, self->pitch, w->outputs);
    bf_cross_product(self->linear->terms, self->pitch, tile.count, 1, terms,
                     (bf_operand){w->outputs, self->pitch}, true, w->gradient, self->pitch);
}

static void sum_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    linear_loss *self = argument;
    workspace *w = &self->each[part];
    bf_range rows = bf_part(self->rows->count, self->parts, part);
    w->loss = 0;
    bf_zero(w->gradient, self->objective.size);
    for (int64_t done = 0; done < rows.count; done += TILE_ROWS)
        add_tile(self, w, (bf_range){rows.first + done, bf_min(TILE_ROWS, rows.count - done)});
}

/* L-BFGS always asks for the gradient, and for all rows. */
static bf_value evaluate(bf_objective *objective, const double *theta, bf_batch batch,
                         double *gradient)
{
    linear_loss *self = (linear_loss *)objective;
    int64_t size = objective->size;
    self->theta = theta;
    bf_crew_each(objective->job->crew, self->parts, sum_part, self);
    bf_zero(gradient, size + 1);
    for (const workspace *w = self->each; w < self->each + self->parts; w++) {
        for (int64_t at = 0; at < size; at++)
            gradient[at] += w->gradient[at] / batch.divisor;
        gradient[size] += w->loss / batch.divisor;
    }
    bf_sum(objective->job, gradient, size + 1);
    return (bf_value){gradient[size], gradient[size]};
}

static bf_objective *new_objective(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                                   const bf_rows *rows, double l2)
{
    const bf_linear *linear = bf_linear_of(&model->core);
    const bf_basis *basis = &linear->basis;
    int64_t pitch = bf_padded(model->outputs), size = linear->terms * pitch;
    linear_loss *self = bf_allocate(pool, 1, sizeof *self);
    double *mask = bf_doubles(pool, size);
    if (!self || !mask)
        return NULL;
    bf_batch all = {.count = rows->count, .divisor = (double)model->outputs * rows->weight};
    *self = (linear_loss){{job, size, all, evaluate},
                          linear,
                          model->link.loss,
                          rows,
                          pitch,
                          .parts = bf_light_parts(rows->count, linear->terms)};
    for (int64_t part = 0; part < self->parts; part++)
        self->each[part] = (workspace){.rows = bf_doubles(pool, TILE_ROWS * rows->samples->pitch),
                                       .terms = bf_doubles(pool, TILE_ROWS * basis->count),
                                       .outputs = bf_doubles(pool, TILE_ROWS * pitch),
                                       .tables = bf_doubles(pool, basis->inputs * basis->functions),
                                       .gradient = bf_doubles(pool, size)};
    for (int64_t at = basis->choice.intercept * pitch; at < size; at++)
        mask[at] = 1;
    return bf_with_penalty(pool, &self->objective, (bf_penalty){.l2 = l2, .mask = mask});
}

/* Returns why it ended. */
static bf_stop take_steps(bf_descent *descent, double tolerance, bf_report *report)
{
    const bf_job *job = descent->problem.objective->job;
    double last = INFINITY;
    for (int step = 1, idle = 0; step <= MOST_STEPS && bf_ok(job->error); step++) {
        double loss = bf_lbfgs.step(descent, descent->problem.objective->all, 0);
        report->epochs = report->updates = step;
        idle = fabs(last - loss) <= tolerance * loss ? idle + 1 : 0;
        last = loss;
        if (descent->converged || idle == IDLE_STEPS)
            return BF_STOP_CONVERGED;
        if (bf_cut_short(descent->meter))
            return bf_stopped(job);
    }
    return BF_STOP_EPOCHS;
}

static bool descend(const bf_job *job, bendfit_model *model, bf_basis_choice choice,
                    const bf_rows *rows, double l2, double tolerance)
{
    if (!bf_linear_of(&model->core) && !bf_core_as_linear(&model->pool, &model->core, choice))
        return false;
    bf_local_pool pool = {.error = job->error};
    bf_objective *objective = new_objective(job, &pool, model, rows, l2);
    if (!objective)
        return false;
    int64_t size = objective->size, terms = bf_linear_of(&model->core)->terms;
    bf_solver_state state = {bf_doubles(&pool, size), bf_doubles(&pool, bf_lbfgs.vectors * size),
                             .vector_count = bf_lbfgs.vectors};
    double pass = pass_work(rows, terms);
    bf_meter meter = {.job = job, .total = 4 * USUAL_ROUGH_STEPS * pass};
    bf_descent descent = {.problem.objective = objective,
                          .state = &state,
                          .gradient = bf_doubles(&pool, size + 1),
                          .pass = pass,
                          .meter = &meter};
    if (!state.theta)
        return false;
    int64_t outputs = model->outputs, pitch = size / terms;
    for (int64_t t = 0; t < terms; t++)
        bf_copy(state.theta + t * pitch, model->core.theta + t * outputs, outputs);
    bf_lbfgs.start(&descent, &pool);
    if (!bf_ok(job->error))
        return false;
    model->report.stop = take_steps(&descent, tolerance, &model->report);
    for (int64_t t = 0; t < terms; t++)
        bf_copy(model->core.theta + t * outputs, state.theta + t * pitch, outputs);
    return bf_ok(job->error);
}

bool bf_descend_fully(const bf_job *job, bendfit_model *model, bf_basis_choice choice,
                      const bf_rows *rows, double l2)
{
    if (descend(job, model, choice, rows, l2, FULL_TOLERANCE))
        bf_find_coefficients(job->error, model, NULL);
    model->report.solver = bf_lbfgs.name;
    model->report.l2 = l2;
    return bf_ok(job->error);
}

bool bf_descend_roughly(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2)
{
    return descend(job, model, BF_PLAIN_BASIS, rows, l2, ROUGH_TOLERANCE);
}

double bf_rough_descent_work(const bf_rows *rows)
{
    return USUAL_ROUGH_STEPS * pass_work(rows, rows->samples->inputs + 1);
}
