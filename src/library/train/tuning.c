#include "train/tuning.h"

#include "base/matrix.h"

enum {
    TUNED_TARGETS = 16, /* as many as this show what suits all */
    STRAIGHT_EVALUATIONS = 30,
    EVALUATIONS = 100,
    LATER_EVALUATIONS = 30, /* from an earlier tuning */
    PATIENCE = 4,           /* steps, over which the cost must fall by LEAST_GAIN */
    LENGTHS = 6,            /* that a start tries, each half the last */
};
static const double LEAST_GAIN = 0.1;

/* Chance lets bends lower the cost a little, and such bends mislead at the edges. They must gain
 * the first number for each input, up to the second. */
static const double BEND_GAIN = 2, MOST_BEND_GAIN = 10;

/* The start without noise is held below this ridge. Its cost may be this much above the other's. */
static const double EXACT_RIDGE = 1e-7, EXACT_COST = 4;
static const double DOUBTED_SLOPE_RIDGE = 1e-3;
static const double LITTLE_NOISE = 0.01;

enum { NOISY_START, EXACT_START, VALUES_START, STARTS };

typedef struct run {
    const bf_tuning_task *task;
    const bf_tuning *earlier;
    bf_tuning results[STARTS];
} run;

static double cost_at(bf_likelihood *self, const double *vector)
{
    return self->objective.evaluate(&self->objective, vector, self->objective.all, NULL).total;
}

/* Leaves the best of a coarse grid with one length for all inputs. */
static void scan(bf_likelihood *self, bool exact, double *vector)
{
    static const double ridges[2][2] = {{0.3, 0.003}, {1e-8, 1e-8}};
    int64_t inputs = self->centres.inputs;
    double least = INFINITY, best[2] = {0, 0};
    for (int trial = 0, count = exact ? LENGTHS : 2 * LENGTHS; trial <= count; trial++) {
        double own[2] = {log(ridges[exact][trial / LENGTHS % 2]),
                         log(ldexp(1.4 * sqrt((double)inputs), -(trial % LENGTHS)))};
        const double *chosen = trial < count ? own : best;
        vector[BF_RIDGE_AT] = vector[BF_SHARED_AT] = chosen[0];
        for (int64_t at = bf_slope_ridge_at(inputs, 0);
             at < bf_tuned_count(self->task->points->rows.samples); at++)
            vector[at] = chosen[0];
        for (int64_t j = 0; j < inputs; j++)
            vector[bf_length_at(j)] = fmax(chosen[1], self->least_lengths[j]);
        if (trial == count || bf_stopped(self->objective.job))
            continue;
        double cost = cost_at(self, vector);
        if (cost < least) {
            least = cost;
            bf_copy(best, own, 2);
        }
    }
}

static void descend(bf_likelihood *self, bf_pool *pool, int64_t evaluations, double *vector)
{
    const bf_job *job = self->objective.job;
    int64_t size = self->objective.size;
    bf_solver_state state = {vector, bf_doubles(pool, bf_lbfgs.vectors * size),
                             .vector_count = bf_lbfgs.vectors};
    bf_descent descent = {
        {.objective = &self->objective}, .state = &state, .gradient = bf_doubles(pool, size + 1)};
    bf_meter meter = {.job = job, .total = 1}; /* a step is short, and asks it for nothing */
    descent.meter = &meter;
    double costs[PATIENCE];
    self->evaluations = evaluations;
    bf_lbfgs.start(&descent, pool);
    for (int step = 0;
         self->evaluations > 0 && !descent.converged && bf_ok(job->error) && !bf_stopped(job);
         step++) {
        double cost = bf_lbfgs.step(&descent, self->objective.all, 0);
        if (step >= PATIENCE && !(costs[step % PATIENCE] - cost > LEAST_GAIN))
            break;
        costs[step % PATIENCE] = cost;
        bf_poll(job, (bendfit_progress){
                         .fraction = fmin(1, 1 - (double)self->evaluations / (double)evaluations),
                         .loss = NAN});
    }
    self->evaluations = INT64_MAX;
}

/* Without bends, and with them. Returns the price of those that it keeps. */
static double descend_twice(bf_likelihood *self, bf_pool *pool, double *vector)
{
    double *bent = bf_copy_doubles(pool, vector, self->objective.size);
    if (!bent)
        return 0;
    self->straight = true;
    descend(self, pool, STRAIGHT_EVALUATIONS, vector);
    self->straight = false;
    descend(self, pool, EVALUATIONS, bent);
    double price = fmin(BEND_GAIN * (double)self->centres.inputs, MOST_BEND_GAIN);
    if (!(cost_at(self, bent) + price < cost_at(self, vector)))
        return 0;
    bf_copy(vector, bent, self->objective.size);
    return price;
}

/* From what suits the values alone, with the slopes mostly noise. So a column of slopes that is
 * wrong stays noise, and does not make the values seem so. */
static double descend_from_values(bf_likelihood *self, bf_pool *pool, double *vector)
{
    bf_tuning_task task = *self->task;
    task.values_only = true;
    bf_likelihood values;
    if (!bf_likelihood_new(self->objective.job, pool, &task, TUNED_TARGETS, &values))
        return 0;
    values.most_ridge = EXACT_RIDGE;
    scan(&values, true, vector);
    double price = descend_twice(&values, pool, vector);
    for (int64_t j = 0; j < self->centres.inputs; j++)
        vector[bf_slope_ridge_at(self->centres.inputs, j)] = log(DOUBTED_SLOPE_RIDGE);
    descend(self, pool, EVALUATIONS, vector);
    return price;
}

static void tune_one(const bf_job *job, void *argument, int64_t index)
{
    run *r = argument;
    bf_tuning *result = &r->results[index];
    bf_local_pool pool = {.error = job->error};
    bf_likelihood self;
    if (!bf_likelihood_new(job, &pool, r->task, TUNED_TARGETS, &self))
        return;
    self.most_ridge = index != NOISY_START ? EXACT_RIDGE : BF_MOST_RIDGE;
    double price = 0;
    if (r->earlier) {
        bf_copy(result->vector, r->earlier->vector, self.objective.size);
        /* More rows may show more noise, which a ridge that has all but vanished would never find.
         */
        result->vector[BF_RIDGE_AT] = fmax(result->vector[BF_RIDGE_AT], log(1e-12));
        descend(&self, &pool, LATER_EVALUATIONS, result->vector);
    } else if (index == VALUES_START) {
        price = descend_from_values(&self, &pool, result->vector);
    } else {
        scan(&self, index == EXACT_START, result->vector);
        price = descend_twice(&self, &pool, result->vector);
    }
    result->cost = cost_at(&self, result->vector) + price;
    result->ridge = self.noise.own;
    result->shared = self.noise.shared;
    for (int64_t k = 0; k < self.targets; k++)
        result->noise =
            fmax(result->noise, sqrt((result->ridge + result->shared) * self.amplitudes[k]));
}

bf_tuning bf_tune(const bf_job *job, bf_pool *pool, const bf_tuning_task *task,
                  const bf_tuning *earlier)
{
    int64_t size = bf_padded(bf_tuned_count(task->points->rows.samples));
    run r = {.task = task, .earlier = earlier};
    for (int start = 0; start < STARTS; start++)
        r.results[start] = (bf_tuning){.vector = bf_doubles(pool, size), .cost = INFINITY};
    bf_job_each(job,
                earlier || !isnan(task->ridge)       ? 1
                : task->points->rows.samples->slopes ? STARTS
                                                     : VALUES_START,
                tune_one, &r);
    if (!bf_ok(job->error))
        return (bf_tuning){0};
    const bf_tuning *noisy = &r.results[NOISY_START], *exact = &r.results[EXACT_START];
    exact = r.results[VALUES_START].cost < exact->cost ? &r.results[VALUES_START] : exact;
    bf_tuning best = exact->cost < noisy->cost ? *exact : *noisy;
    best.exact = best.noise < LITTLE_NOISE ||
                 (exact->cost < noisy->cost + EXACT_COST && exact->noise < LITTLE_NOISE) ||
                 (earlier && earlier->exact && best.noise < 2 * fmax(earlier->noise, LITTLE_NOISE));
    return best;
}

void bf_judge_targets(const bf_job *job, const bf_tuning_task *task, const bf_tuning *tuning,
                      double *costs, double *noises)
{
    bf_local_pool pool = {.error = job->error};
    bf_tuning_task fixed = *task;
    fixed.values_only = true;
    bf_likelihood self;
    if (!bf_ok(job->error) || !bf_likelihood_new(job, &pool, &fixed, INT64_MAX, &self))
        return;
    costs[0] = tuning->cost;
    noises[0] = tuning->noise;
    for (int power = 2; self.targets > 1 && power >= -26; power--) {
        fixed.ridge = pow(10, power / 2.0);
        bool solved = isfinite(cost_at(&self, tuning->vector));
        for (int64_t k = 0; solved && k < self.targets; k++)
            if (power == 2 || self.costs[k] < costs[k]) {
                costs[k] = self.costs[k];
                noises[k] = sqrt(self.noise.own * self.amplitudes[k]);
            }
    }
}

bf_warp bf_tuned_warp(const bf_points *points, const bf_tuning *tuning, int64_t input)
{
    double a = tuning->vector[bf_bend_at(input)], side = points->high[input] - points->low[input];
    a = copysign(fmax(fabs(a), BF_LEAST_BEND), a);
    return (bf_warp){points->low[input], side > 0 ? 1 / side : 0, expm1(a),
                     exp(-tuning->vector[bf_length_at(input)]) / a};
}
