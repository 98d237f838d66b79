#include "choose/look.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "train/kernel.h"

typedef struct survey {
    const bf_fit *fit;
    bf_points points;
    bool *logarithms; /* for each column */
    bf_tuning_task task;
    double progress;
} survey;

bool bf_may_choose(const bf_options *options, int method)
{
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (bf_is_set(options, id) && id != BF_OPT_SOLVER && id != BF_OPT_EFFORT &&
            id != BF_OPT_PRECISION && (id != BF_OPT_BENDS || bf_integer(options, id, 0) > 0) &&
            (id == BF_OPT_MODEL || !bf_option_applies(id, method) ||
             (id == BF_OPT_L2 && method == BF_KERNEL)))
            return false;
    return true;
}

static double least_in_column(const bf_samples *samples, int64_t column)
{
    double least = INFINITY;
    for (int64_t i = 0; i < samples->rows; i++)
        least = fmin(least, *bf_cell(samples, i, column));
    return least;
}

bool bf_has_logarithm(const bf_samples *samples, int64_t column)
{
    double least = least_in_column(samples, column);
    for (int64_t i = 0; least > 0 && i < samples->rows; i++)
        if (*bf_cell(samples, i, column) > least)
            return true;
    return false;
}

static bool positive(const survey *s, int64_t column)
{
    return s->points.low[column] > 0 && s->points.high[column] > s->points.low[column] &&
           bf_has_logarithm(&s->fit->samples, column);
}

/* An even sample from near 0 has a wide ratio too, but its median lies in the middle. */
static bool spans_decades(const survey *s, int64_t column)
{
    const bf_rows *rows = &s->points.rows;
    double low = s->points.low[column], high = s->points.high[column];
    int64_t crowded = 0;
    for (int64_t i = 0; i < rows->count; i++)
        crowded += *bf_cell(rows->samples, bf_row_number(rows, i), column) - low <
                   CROWDED_PART * (high - low);
    return high >= (column < rows->samples->inputs ? INPUT_DECADES : DECADES) * low &&
           2 * crowded >= rows->count && positive(s, column);
}

static bf_tuning tune(survey *s)
{
    bf_begin_stage(s->fit->job, "looking", s->progress += (LOOK_PROGRESS - s->progress) / 2);
    return bf_tune(s->fit->job, s->fit->pool, &s->task, NULL);
}

static bool going(const survey *s)
{
    return bf_ok(s->fit->job->error) && !bf_stopped(s->fit->job);
}

static double deviation_of(const survey *s, int64_t column, bool logged, bool centred)
{
    const bf_rows *rows = &s->points.rows;
    double sum = 0, squares = 0, n = (double)rows->count;
    for (int64_t i = 0; i < rows->count; i++) {
        double value = *bf_cell(rows->samples, bf_row_number(rows, i), column);
        value = logged ? log(value) : value;
        sum += centred ? value / n : 0;
        squares += value * value / n;
    }
    return sqrt(fmax(0, squares - sum * sum));
}

/* With much noise, the mean of the logarithms is not the logarithm of the mean. And if the large
 * values are more precise than that noise allows, a logarithm would throw their precision away. */
static bool noise_is_relative(const survey *s, int64_t column, double noise, double plain_noise)
{
    double relative = noise * deviation_of(s, column, true, true);
    return relative < MOST_RELATIVE_NOISE &&
           relative * deviation_of(s, column, false, false) <
               LOGARITHM_COST * plain_noise * deviation_of(s, column, false, true);
}

/* Named epochs or members rule the kernel model out, but not the networks that it teaches. */
static bool kernel_matters(const bf_options *options)
{
    bf_options rest = *options;
    rest.texts[BF_OPT_EPOCHS] = rest.texts[BF_OPT_MEMBERS] = NULL;
    return !bf_is_automatic(options) || bf_may_choose(&rest, BF_KERNEL);
}

/* A target that spans no decades is tried only for the sake of a kernel model. Returns whether any
 * logarithm is kept. */
static bool try_targets(survey *s, bf_tuning *best)
{
    const bf_fit *fit = s->fit;
    int64_t inputs = fit->samples.inputs, outputs = fit->samples.outputs, tried = 0, kept = 0;
    bool *logarithms = s->logarithms + inputs;
    bool for_kernel =
        kernel_matters(fit->options) && (best->exact || best->noise < NOISE_THAT_MAY_VANISH);
    double *costs = bf_doubles(fit->pool, 4 * outputs);
    if (!costs)
        return false;
    double *plain_costs = costs + outputs, *noises = plain_costs + outputs,
           *plain_noises = noises + outputs;
    bf_judge_targets(fit->job, &s->task, best, plain_costs, plain_noises);
    for (int64_t k = 0; k < outputs; k++)
        tried += logarithms[k] =
            for_kernel ? positive(s, inputs + k) : spans_decades(s, inputs + k);
    if (tried == 0)
        return false;
    bf_tuning logged = tune(s);
    bf_judge_targets(fit->job, &s->task, &logged, costs, noises);
    for (int64_t k = 0; k < outputs; k++)
        kept += logarithms[k] &= going(s) && costs[k] < plain_costs[k] - LOGARITHM_GAIN &&
                                 (noises[k] < NEGLIGIBLE_NOISE ||
                                  ((logged.exact || spans_decades(s, inputs + k)) &&
                                   noise_is_relative(s, inputs + k, noises[k], plain_noises[k])));
    if (kept == 0)
        return false;
    logged = kept == tried ? logged : tune(s);
    /* Several targets were judged by their values alone, and the slopes may say otherwise. */
    if (fit->samples.slopes && !(logged.cost < best->cost)) {
        memset(logarithms, 0, (size_t)outputs * sizeof *logarithms);
        return false;
    }
    *best = logged;
    return true;
}

/* A kernel model's bend can do a logarithm's work, which a network cannot. */
static bool bent_like_logarithms(const survey *s, const bf_tuning *tuning, const int64_t *inputs,
                                 int64_t count)
{
    double bends = 0, full = 0;
    for (int64_t i = 0; i < count; i++) {
        bends += tuning->vector[bf_bend_at(inputs[i])];
        full += log(s->points.high[inputs[i]] / s->points.low[inputs[i]]);
    }
    return bends > full / 2;
}

/* A few inputs are tried one by one, and more all together. */
static void try_inputs(survey *s, bf_tuning *best)
{
    int64_t inputs = s->fit->samples.inputs, count = 0;
    int64_t *wide = bf_allocate(s->fit->pool, inputs, sizeof *wide);
    for (int64_t j = 0; wide && j < inputs; j++)
        if (!s->logarithms[j] && bf_is_automatic(s->fit->options) && spans_decades(s, j))
            wide[count++] = j;
    int64_t step = count <= INPUTS_TRIED_ALONE ? 1 : count;
    for (int64_t first = 0; first < count && going(s); first += step) {
        for (int64_t i = first; i < first + step; i++)
            s->logarithms[wide[i]] = true;
        bf_tuning logged = tune(s);
        if (going(s) && (logged.cost < best->cost - LOGARITHM_GAIN ||
                         bent_like_logarithms(s, best, wide + first, step)))
            *best = logged;
        else
            for (int64_t i = first; i < first + step; i++)
                s->logarithms[wide[i]] = false;
    }
}

void bf_take_logarithms(const bf_fit *fit, const bool *chosen)
{
    const bf_samples *samples = &fit->samples;
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        bendfit_column *column = &fit->model->columns.each[j];
        if (!chosen[j])
            continue;
        column->logarithm = true;
        column->floor = least_in_column(samples, j) * FLOOR_PART;
        for (int64_t i = 0; i < samples->rows; i++)
            *bf_cell(samples, i, j) = log(*bf_cell(samples, i, j));
    }
}

static bool slopes_vary(const bf_samples *samples)
{
    int64_t width = samples->slopes ? samples->outputs * samples->inputs : 0;
    for (int64_t j = 0; j < width; j++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < samples->rows; i++) {
            low = fmin(low, bf_slopes(samples, i, 0)[j]);
            high = fmax(high, bf_slopes(samples, i, 0)[j]);
        }
        if (high - low > LEAST_SLOPE_CHANGE * fabs(high))
            return true;
    }
    return false;
}

/* Whether a plane goes through many more points than it has parameters. */
static bool on_a_plane(const survey *s)
{
    const bf_fit *fit = s->fit;
    const bf_rows *rows = &s->points.rows;
    bendfit_model *plane = bf_model_like(fit->job->error, fit->model);
    bool exact =
        plane && rows->count > fit->samples.inputs + 1 &&
        bf_solve_linear(fit->job, plane, rows, 0) &&
        bf_score_model(fit->job, plane, rows).loss <= LINEAR_EXACT * bf_target_variance(rows);
    bendfit_model_free(plane);
    return exact;
}

bf_look bf_take_a_look(const bf_fit *fit)
{
    const bf_options *options = fit->options;
    const bf_samples *samples = &fit->samples;
    bool automatic = bf_is_automatic(options);
    if (automatic
            ? fit->job->processes || fit->model->link.loss != &bf_squared_loss ||
                  samples->inputs > MOST_RIVAL_INPUTS
            : bf_named_model(options) != BF_MODEL_KERNEL || bf_is_set(options, BF_OPT_BANDWIDTH))
        return (bf_look){0};
    survey s = {fit, bf_draw_points(fit, &fit->split.train, BF_TUNING_ROWS),
                .logarithms = bf_allocate(fit->pool, samples->pitch, sizeof *s.logarithms)};
    s.task =
        (bf_tuning_task){&s.points, s.logarithms, .ridge = automatic ? NAN : bf_named_ridge(fit)};
    bf_look look = {.noises = bf_doubles(fit->pool, samples->outputs)};
    bool flat =
        bf_ok(fit->job->error) && automatic && bf_may_choose(options, BF_LINEAR) && on_a_plane(&s);
    look.only_slopes_bend =
        (flat || s.points.rows.count < FEW_ROWS_FOR_SLOPES) && slopes_vary(samples);
    if (!bf_ok(fit->job->error) || (flat && !look.only_slopes_bend))
        return (bf_look){0};
    look.tuning = tune(&s);
    if (!bf_is_set(options, BF_OPT_LOG) && s.points.centred && !fit->start && going(&s)) {
        try_inputs(&s, &look.tuning);
        if (going(&s) && try_targets(&s, &look.tuning))
            try_inputs(&s, &look.tuning);
    }
    if (automatic)
        bf_judge_targets(fit->job, &s.task, &look.tuning, bf_doubles(fit->pool, samples->outputs),
                         look.noises);
    bf_take_logarithms(fit, s.logarithms);
    return look;
}
