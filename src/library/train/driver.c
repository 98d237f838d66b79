#include "train/driver.h"

#include "base/matrix.h"
#include "engine/single.h"
#include "engine/slope_loss.h"
#include "model/network_family.h"
#include "model/score.h"

/* Losses this many times the first, or the largest squared target, count as divergence. The loss
 * of a fit that recovers can leap, so only the end is held to the tighter bound. */
static const double RUNAWAY = 1e12, RUINED = 100;

/* A shorter run decays no faster than one of so many updates. */
enum { LEAST_DECAYING_UPDATES = 500 };

/* How far the updates have come. Threads that run in step each keep a copy. */
typedef struct tally {
    int64_t position, updates; /* the second counts from the start of this run */
    double loss, sum;          /* of the last step, and over the epoch's rows */
    double usual_loss;
} tally;

typedef struct run {
    const bf_job *job;
    const bf_recipe *recipe;
    bendfit_model *model;
    bf_checkpoint *at;
    bf_stepper *stepper;
    bf_single *single;        /* null if the weights are trained as doubles */
    bf_objective *validation; /* may be null */
    double *average;          /* of the weights, if the recipe asks for it */
    const bf_rows *rows;
    bf_shuffle shuffle;
    int64_t total, batch, updates_planned, updates_per_poll;
    tally from, tally;
    int64_t history_stride, history_next;
    double best_loss, row_divisor, epoch_work;
} run;

static bool diverged(const run *r)
{
    return bf_fail(r->job->error, BENDFIT_ERROR_DIVERGED,
                   "training diverged at update %lld; try a learning rate of %.1g or less, and "
                   "scaled data",
                   (long long)r->at->updates, fmin(r->recipe->rate / 10, 0.1));
}

static void poll(run *r, double loss)
{
    if (bf_watched(r->job))
        bf_poll(r->job, (bendfit_progress){.fraction = (double)r->tally.updates /
                                                       (double)r->updates_planned,
                                           .epochs = r->at->epochs,
                                           .updates = r->at->updates,
                                           .loss = loss});
}

/* Each process takes the same part of its own rows. */
static bf_batch own_rows(const run *r, int64_t first, int64_t count)
{
    bf_batch batch = r->stepper->all;
    if (r->batch == r->total)
        return batch;
    batch.shuffle = r->shuffle;
    batch.divisor = (double)count * r->row_divisor;
    batch.first = first;
    batch.count = count;
    if (r->rows->count != r->total) {
        batch.first = (int64_t)((__int128)first * r->rows->count / r->total);
        batch.count =
            (int64_t)((__int128)(first + count) * r->rows->count / r->total) - batch.first;
    }
    return batch;
}

static bool running_away(const tally *c)
{
    return !(c->loss <= RUNAWAY * c->usual_loss);
}

/* From r->from, until the epoch ends or it is time to poll. */
static void make_updates(void *argument, int64_t seat, int thread)
{
    (void)thread;
    run *r = argument;
    bf_stepper *stepper = r->stepper;
    tally c = r->from;
    int64_t last = c.updates + r->updates_per_poll;
    do {
        int64_t count = bf_min(stepper->step_rows, r->total - c.position);
        bf_updates updates = {own_rows(r, c.position, count), .rate = r->recipe->rate};
        if (r->recipe->falling) {
            updates.fall = updates.rate / (double)r->updates_planned;
            updates.rate *= 1 - (double)c.updates / (double)r->updates_planned;
        }
        if (r->recipe->warm_up > 0)
            updates.rate *= fmin(1, (double)(c.updates + 1) /
                                        (r->recipe->warm_up * (double)r->updates_planned));
        bf_losses losses = stepper->step(stepper, seat, &updates);
        if (c.updates == 0 && losses.first > c.usual_loss && isfinite(losses.first))
            c.usual_loss = losses.first;
        c.updates += count > r->batch ? bf_divide_up(count, r->batch) : 1;
        c.loss = losses.mean;
        c.sum += c.loss * (double)count;
        c.position += count;
    } while (c.position < r->total && c.updates < last && !running_away(&c) &&
             !(stepper->stalled && stepper->stalled(stepper, seat)));
    if (seat == 0)
        r->tally = c;
}

/* A solver that is not stochastic has one update to an epoch, and polls within it. */
static void make_whole_update(run *r)
{
    double done = (double)r->tally.updates, planned = (double)r->updates_planned;
    bf_job job = bf_job_between(r->job, done / planned, (done + 1) / planned);
    bf_meter meter = {.job = &job, .total = r->epoch_work};
    r->stepper->meter = &meter;
    make_updates(r, 0, 0);
    r->stepper->meter = NULL;
    if (r->stepper->abandoned)
        r->tally = r->from;
}

/* Returns the mean loss of the batches. It is cut short by an error or a stop. */
static double run_epoch(run *r)
{
    const bf_recipe *recipe = r->recipe;
    bf_checkpoint *at = r->at;
    if (recipe->shuffle && r->batch < r->total)
        r->shuffle = bf_shuffle_new(bf_random_stream(recipe->seed, BF_FOR_SHUFFLE,
                                                     recipe->member + bf_rank(r->job), at->epochs),
                                    r->rows->count);
    int64_t first = at->position;
    double sum = 0;
    do {
        r->from = (tally){at->position, r->tally.updates, r->tally.loss, sum, r->tally.usual_loss};
        if (recipe->solver->stochastic)
            r->stepper->run(r->stepper, make_updates, r);
        else
            make_whole_update(r);
        at->position = r->tally.position;
        sum = r->tally.sum;
        at->updates += r->tally.updates - r->from.updates;
        if (running_away(&r->tally))
            diverged(r);
        if (at->position < r->total)
            poll(r, r->tally.loss);
    } while (at->position < r->total && bf_ok(r->job->error) && !bf_stopped(r->job));
    return sum / (double)(at->position - first);
}

/* A full history drops every other row, and records half as often from then on. */
static void record(run *r, double loss, double validation_loss)
{
    bf_history *history = &r->model->history;
    if (history->rows == BF_HISTORY_ROWS) {
        history->rows /= 2;
        for (int64_t i = 0; i < history->rows; i++)
            bf_copy(history->values + 3 * i, history->values + 3 * (2 * i + 1), 3);
        r->history_stride *= 2;
    }
    double row[3] = {(double)r->at->epochs, loss, validation_loss};
    bf_copy(history->values + 3 * history->rows++, row, 3);
    r->history_next = r->at->epochs + r->history_stride;
}

/* Its weights, or its whole state. Without an update, it keeps the digits that a float lacks. */
static void update_checkpoint(const run *r, bool whole)
{
    r->stepper->join(r->stepper);
    if (r->single && r->tally.updates > 0)
        bf_single_return(r->single, whole);
}

/* The weights that stand for the run so far. */
static const double *present_weights(const run *r)
{
    return r->average ? r->average : r->at->state.theta;
}

/* After an epoch. Keeps the weights in the model if they are the best so far. */
static double validate(run *r)
{
    if (r->validation || r->average)
        update_checkpoint(r, false);
    if (r->average) {
        double part = 1 / fmax(1, fmin(r->recipe->averaging * (double)r->recipe->epochs,
                                       (double)r->at->epochs + 1));
        r->job->kernels->combine(part, r->at->state.theta, 1 - part, r->average,
                                 r->model->core.size);
    }
    if (!r->validation)
        return NAN;
    double loss =
        r->validation->evaluate(r->validation, present_weights(r), r->validation->all, NULL).loss;
    r->at->stale = loss < r->best_loss ? 0 : r->at->stale + 1;
    if (loss < r->best_loss) {
        r->best_loss = loss;
        bf_copy(r->model->core.theta, present_weights(r), r->model->core.size);
    }
    return loss;
}

static bf_stop run_epochs(run *r)
{
    for (int64_t left = r->recipe->epochs; left > 0 && !bf_stopped(r->job); left--) {
        double loss = run_epoch(r);
        if (!bf_ok(r->job->error))
            return BF_STOP_EPOCHS;
        if (r->stepper->abandoned)
            break;
        double validation_loss = validate(r);
        if (r->at->position < r->total)
            break;
        r->at->position = 0;
        r->at->epochs++;
        bool patience_over =
            r->validation && r->recipe->patience && r->at->stale >= r->recipe->patience;
        bool last = left == 1 || r->stepper->converged || patience_over;
        if (r->at->epochs >= r->history_next || last)
            record(r, loss, validation_loss);
        poll(r, loss);
        if (patience_over && left > 1)
            return BF_STOP_PATIENCE;
        if (last)
            return r->stepper->converged ? BF_STOP_CONVERGED : BF_STOP_EPOCHS;
    }
    return bf_stopped(r->job) ? bf_stopped(r->job) : BF_STOP_EPOCHS;
}

/* A checkpoint of another solver, or of other settings, keeps its weights and counts alone. */
static void prepare_checkpoint(bendfit_model *model, const bf_recipe *recipe, int64_t rows)
{
    bf_checkpoint *at = &model->checkpoint;
    int64_t vectors =
        recipe->solver->vectors + (recipe->solver->takes_momentum && recipe->settings.momentum > 0);
    if (!at->solver)
        at->state.theta = bf_copy_doubles(&model->pool, model->core.theta, model->core.size);
    if (at->solver != recipe->solver || at->state.vector_count != vectors)
        at->state =
            (bf_solver_state){.theta = at->state.theta,
                              .vectors = bf_doubles(&model->pool, vectors * model->core.size),
                              .vector_count = vectors};
    at->solver = recipe->solver;
    if (recipe->patience && at->stale >= recipe->patience) /* it is given another chance */
        at->stale = 0;
    if (at->position >= rows || !recipe->solver->stochastic)
        at->position = 0;
}

static void prepare_history(run *r)
{
    bf_history *history = &r->model->history;
    double *values =
        bf_doubles(&r->model->pool, 3 * bf_min(BF_HISTORY_ROWS, history->rows + r->recipe->epochs));
    if (values && history->rows)
        bf_copy(values, history->values, 3 * history->rows);
    history->values = values;
    r->history_stride = 1 + r->at->epochs / BF_HISTORY_ROWS;
}

static double largest_squared_target(const bendfit_model *model)
{
    double largest = 1;
    for (int64_t k = 0; k < model->outputs; k++) {
        const bendfit_column *column = &model->link.targets[k];
        if (isfinite(column->low))
            largest = fmax(largest, fmax(fabs(bf_scaled(column, column->low)),
                                         fabs(bf_scaled(column, column->high))));
    }
    return largest * largest;
}

static void prepare_stepper(run *r, bf_pool *pool, bf_network_loss of)
{
    const bf_recipe *recipe = r->recipe;
    bf_solver_state *state = &r->at->state;
    bf_training training = {of,           recipe->solver, recipe->settings,      recipe->sparsity,
                            recipe->rate, r->batch,       .alone = recipe->alone};
    if (recipe->shrinkage > 0)
        training.settings.decay =
            2 * recipe->shrinkage /
            (recipe->rate * (double)bf_max(r->updates_planned, LEAST_DECAYING_UPDATES));
    if (recipe->solver->needs_residuals)
        training.residuals = bf_network_residuals(pool, of);
    if (training.residuals)
        training.residuals->may_round = recipe->single;
    if (bf_learns_slopes(recipe, of.rows->samples))
        training.extend = bf_add_slope_loss;
    if (!recipe->single || recipe->solver->needs_residuals || training.extend) {
        r->stepper = bf_stepper_new(pool, &training, state);
        return;
    }
    r->single = bf_single_new(
        pool, &training,
        (bf_double_state){state->theta, state->vectors, state->numbers, state->vector_count});
    r->stepper = r->single ? bf_single_stepper(r->single) : NULL;
}

static bool prepare(run *r, bf_pool *pool, const bf_rows *validation)
{
    const bf_recipe *recipe = r->recipe;
    const bf_network *network = bf_network_of(&r->model->core);
    r->total = (int64_t)r->rows->total;
    r->batch = recipe->batch ? bf_min(recipe->batch, r->total) : r->total;
    r->updates_planned =
        (int64_t)fmin(9e18, (double)recipe->epochs * (double)bf_divide_up(r->total, r->batch));
    r->updates_per_poll = 1 + BF_POLL_WORK / (r->batch * bf_network_cost(network));
    r->tally.usual_loss = largest_squared_target(r->model);
    prepare_checkpoint(r->model, recipe, r->total);
    prepare_history(r);
    if (recipe->averaging > 0)
        r->average = bf_copy_doubles(pool, r->model->core.theta, network->size);

    bf_network_loss of = {r->job, network, r->model->link.loss, r->rows, recipe->dropout},
                    held_out = of;
    prepare_stepper(r, pool, of);
    if ((held_out.rows = validation))
        r->validation = bf_network_problem(pool, held_out, 0).objective;
    if (!r->stepper || !bf_ok(r->job->error))
        return false;
    r->row_divisor = r->stepper->all.divisor / (double)r->total;
    if (r->validation)
        r->best_loss =
            r->validation->evaluate(r->validation, r->model->core.theta, r->validation->all, NULL)
                .loss;
    if (recipe->epochs > 0 && !bf_stopped(r->job))
        r->stepper->start(r->stepper, pool);
    return bf_ok(r->job->error);
}

static double final_error(const run *r)
{
    bf_score score = bf_score_model(r->job, r->model, r->rows);
    const bf_solver_state *state = &r->at->state;
    int64_t size = r->model->core.size;
    bool finite = true;
    for (int64_t i = 0; i < size * (1 + state->vector_count); i++)
        finite &= isfinite(i < size ? state->theta[i] : state->vectors[i - size]);
    if (r->tally.updates > 0 && !(finite && score.loss <= RUINED * r->tally.usual_loss))
        diverged(r);
    return score.error;
}

bf_outcome bf_train(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                    const bf_rows *rows, const bf_rows *validation)
{
    bf_local_pool pool = {.error = job->error};
    double begun = model->checkpoint.solver ? 0 : bf_starting_fraction(recipe, rows);
    bf_job rest = bf_job_between(job, begun, 1);
    run r = {
        .job = &rest, .recipe = recipe, .model = model, .at = &model->checkpoint, .rows = rows};
    bf_recipe one_epoch = *recipe;
    one_epoch.epochs = 1;
    one_epoch.start = BF_START_ROWS;
    r.epoch_work = bf_recipe_work(&one_epoch, rows->samples, rows->total);
    bf_outcome outcome = {.stop = BF_STOP_EPOCHS, .train_mse = NAN};
    if (prepare(&r, &pool, validation)) {
        bf_poll(r.job,
                (bendfit_progress){.epochs = r.at->epochs, .updates = r.at->updates, .loss = NAN});
        outcome.stop = run_epochs(&r);
        update_checkpoint(&r, true);
        outcome.l2 = r.stepper->l2;
        if (!validation)
            bf_copy(model->core.theta, present_weights(&r), model->core.size);
        outcome.train_mse = final_error(&r);
    }
    return outcome;
}
