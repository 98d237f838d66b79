/* Small trials first decide on logarithms. The number of parameters then rises until two networks,
 * the witnesses, are well within the bound. Their mean supplies lessons between the rows, which
 * smaller networks must fit as well, while the size is bisected. */
#include "choose/smallest.h"

#include "base/matrix.h"
#include "choose/look.h"
#include "choose/policy.h"
#include "choose/trials.h"
#include "model/network_family.h"
#include "train/blend.h"
#include "train/calibrate.h"
#include "train/scale.h"

static int64_t rough_size(const bf_samples *samples)
{
    return ROUGH_UNITS * (samples->inputs + 1 + samples->outputs);
}

/* How near small networks come to the bound with these columns' logarithms. */
static double try_logarithms(const bf_fit *fit, const bool *logarithms)
{
    const bf_samples *samples = &fit->samples;
    bf_local_pool pool = {.error = fit->job->error};
    bf_fit own = *fit;
    own.pool = &pool;
    own.model = bf_model_new(pool.error, samples->inputs, samples->outputs, NULL, NULL);
    own.samples.values = bf_copy_doubles(&pool, samples->values, samples->rows * samples->pitch);
    own.all.samples = own.split.train.samples = own.split.held_out.samples = &own.samples;
    bf_pair best = bf_no_pair();
    if (bf_ok(pool.error)) {
        for (int64_t j = 0; j < samples->inputs + samples->outputs; j++)
            own.model->columns.each[j] = fit->model->columns.each[j];
        bf_take_logarithms(&own, logarithms);
        bf_trials trials;
        if (bf_scale_fit(&own) && bf_begin_trials(&own, &trials))
            best = bf_try_size(&trials, rough_size(samples), INFINITY);
    }
    bf_free_members(best.members, 2);
    bendfit_model_free(own.model);
    return best.excess;
}

/* The targets are tried together, and so are many inputs. */
static void choose_logarithms(const bf_fit *fit)
{
    int64_t inputs = fit->samples.inputs, columns = inputs + fit->samples.outputs;
    bool *chosen = bf_allocate(fit->pool, columns, sizeof *chosen);
    if (!chosen)
        return;
    double least = try_logarithms(fit, chosen);
    for (int64_t end = columns, first = 0; end > 0 && !bf_stopped(fit->job); end = first) {
        first = end > inputs ? inputs : inputs <= INPUTS_TRIED_ALONE ? end - 1 : 0;
        bool any = false;
        for (int64_t j = first; j < end; j++)
            any |= chosen[j] = bf_has_logarithm(&fit->samples, j);
        double excess = any ? try_logarithms(fit, chosen) : INFINITY;
        for (int64_t j = first; j < end; j++)
            chosen[j] &= excess < BOUND_GAIN * least;
        least = excess < BOUND_GAIN * least ? excess : least;
    }
    bf_take_logarithms(fit, chosen);
}

static void keep_if(bool better, bf_pair *kept, bf_pair *tried)
{
    bf_free_members(better ? kept->members : tried->members, 2);
    if (better)
        *kept = *tried;
}

/* Returns the largest size that was far from the bound, or 0. */
static int64_t rise(bf_trials *trials, bf_pair *best)
{
    int64_t most = (int64_t)(trials->split.train.total *
                             ((double)trials->samples.outputs + trials->samples.known_slopes));
    int64_t size = bf_min(most, rough_size(&trials->samples)), missed = 0;
    for (int idle = 0;
         idle < BOUND_PATIENCE && best->excess > WITNESS_EXCESS && bf_may_try(trials);) {
        missed = best->excess > NEAR_BOUND ? size : missed;
        size = bf_min(most, llround((double)size * BOUND_RISE));
        bf_pair tried = bf_try_size(trials, size, WITNESS_EXCESS);
        idle = tried.excess < BOUND_GAIN * best->excess ? 0 : idle + 1;
        keep_if(tried.excess < best->excess, best, &tried);
    }
    return missed;
}

static int64_t size_of(const bf_pair *pair)
{
    return pair->members->model->core.parameters;
}

static void bisect(bf_trials *trials, int64_t missed, bf_pair *best)
{
    int64_t low = bf_max(missed, trials->samples.inputs + 2 * trials->samples.outputs);
    while ((double)size_of(best) > fmax((double)low + 1, SIZE_PRECISION * (double)low) &&
           bf_may_try(trials)) {
        int64_t size = (int64_t)ceil(sqrt((double)low * (double)size_of(best)) - 0.5);
        bf_pair tried = bf_try_size(trials, size, 1);
        low = tried.excess <= 1 ? low : size;
        keep_if(tried.excess <= 1, best, &tried);
    }
}

static const char *in_unit(const bf_fit *fit, double error)
{
    return bf_print(fit->pool, fit->options->relative ? "%.3g%%" : "%.3g",
                    fit->options->relative ? 100 * error : error);
}

static bool refuse(const bf_trials *trials, const bf_pair *best)
{
    const bf_fit *fit = trials->fit;
    if (!best->members->model)
        return bf_fail(fit->job->error, BENDFIT_ERROR_NUMERICAL, "no network could be trained");
    const char *worst = in_unit(fit, best->worst),
               *kept = in_unit(fit, 1.005 * best->excess * trials->bound);
    return worst && kept &&
           bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                   "no network kept max-error %s. The nearest, with %lld parameters, had a worst "
                   "error of %s, and with the margin would keep %s; %s",
                   fit->options->texts[BF_OPT_MAX_ERROR], (long long)size_of(best), worst, kept,
                   bf_stopped(fit->job)  ? "the search was stopped"
                   : !bf_may_try(trials) ? "a larger effort may do better"
                                         : "the rows seem too few or too noisy for less");
}

/* The better witness stands for both, if the other was badly trained. */
static bool hear_witnesses(bf_trials *trials, const bf_pair *best, const bf_samples *points)
{
    const bf_fit *fit = trials->fit;
    const bf_member *second = &best->members[best->other_excess < NEAR_BOUND];
    bf_discord discord = bf_label_points(fit, points, best->members->model, second->model);
    /* Two networks share much of their error, and few held-out rows would not show it. */
    double held_out = trials->split.held_out.total;
    double margin = held_out < AMPLE_BOUND_ROWS ? bf_held_out_margin(held_out) : 1;
    discord = (bf_discord){margin * discord.worst, margin * discord.common};
    fit->model->report.between_rows_error = discord.worst > trials->bound ? discord.worst : NAN;
    const char *common = in_unit(fit, discord.common);
    if (common && discord.common > trials->bound)
        bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                "the rows lie too far apart for max-error %s: networks that keep it at every row "
                "may often be off by %s between them",
                fit->options->texts[BF_OPT_MAX_ERROR], common);
    return bf_ok(fit->job->error) && bf_add_lessons(trials, points);
}

static int64_t multiply_adds(const bf_network *network)
{
    int64_t count = 0;
    for (int l = 0; l <= network->depth; l++)
        count += network->layers[l].inputs * network->layers[l].units;
    return count;
}

static bool adopt(const bf_trials *trials, const bf_member *best)
{
    const bf_fit *fit = trials->fit;
    bf_blend blend = bf_new_blend(fit->pool, 1);
    bf_add_to_blend(&blend, best, 1, 1, 1);
    if (!bf_adopt_blend(fit, &blend))
        return false;
    const bf_rows *held_out = &trials->split.held_out;
    bf_rows rows = bf_rows_of(fit->job, &fit->samples, held_out->index, held_out->count);
    bf_worst worst = bf_worst_errors(fit, fit->model, &rows);
    bf_report *report = &fit->model->report;
    report->worst_validation_error = worst.absolute;
    report->worst_validation_relative_error = worst.relative;
    report->multiply_adds = (double)multiply_adds(bf_network_of(&fit->model->core));
    report->choice =
        bf_print(&fit->model->pool, "the smallest that keeps the bound, of %lld networks",
                 (long long)trials->starts);
    report->validation = "these held-out rows also guided the choice";
    if (bf_report_held_out(fit, &(bf_predictions){rows, best->predictions}))
        for (bf_band *band = fit->model->bands; band < fit->model->bands + fit->model->band_count;
             band++)
            bf_raise_scores(&fit->model->pool, band, bf_typical_score(band), rows.total);
    return bf_ok(fit->job->error);
}

bool bf_fit_within_bound(bf_fit *fit)
{
    fit->model->report.automatic = true;
    if (!bf_check_bound(fit))
        return false;
    if (!bf_is_set(fit->options, BF_OPT_LOG))
        choose_logarithms(fit);
    bf_trials trials;
    if (!bf_ok(fit->job->error) || !bf_scale_fit(fit) || !bf_begin_trials(fit, &trials))
        return false;
    bf_pair best = bf_try_size(&trials, rough_size(&fit->samples), WITNESS_EXCESS);
    bf_samples points = bf_points_between_rows(fit, best.members->model);
    int64_t missed = rise(&trials, &best);
    bool kept = best.excess <= 1 ? hear_witnesses(&trials, &best, &points) : refuse(&trials, &best);
    if (kept && !bf_is_set(fit->options, BF_OPT_HIDDEN))
        bisect(&trials, missed, &best);
    kept = kept && adopt(&trials, best.members);
    bf_free_members(best.members, 2);
    return kept;
}
