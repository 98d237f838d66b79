#include "choose/targets.h"

#include "base/matrix.h"
#include "choose/choice.h"
#include "choose/policy.h"
#include "model/committee.h"
#include "train/components.h"
#include "train/kernel.h"

typedef struct kind {
    int64_t count, *targets;
    bendfit_model *model;
} kind;

/* A target that needs a component to itself is unlike the rest. Their tuning takes it for noise,
 * and among them it would count for too little, so it goes with the quietest. */
static void mark_lone_targets(const bf_samples *samples, double *noises)
{
    const bf_components *components = samples->components;
    if (!components)
        return;
    int64_t count = components->samples.outputs;
    for (int64_t k = 0; 2 * count < samples->outputs && k < samples->outputs; k++) {
        double own = 0;
        for (int64_t c = 0; c < count; c++)
            own += pow(components->mixing[c * samples->outputs + k], 2);
        noises[k] = own * (double)count > LONE_PART * (double)samples->outputs ? 0 : noises[k];
    }
}

/* Quietest first. A new kind begins where the noise is NOISE_RATIO times that of the last one's
 * first. */
static int sort_targets(const bf_fit *fit, const double *noises, kind *kinds)
{
    int64_t outputs = fit->samples.outputs,
            *targets = bf_allocate(fit->pool, outputs, sizeof *targets);
    double none = fit->samples.components ? NO_NOISE_IN_MANY : NO_NOISE;
    int count = 0;
    for (double from = -1; targets && outputs > 0; count++) {
        double least = INFINITY;
        for (int64_t k = 0; k < fit->samples.outputs; k++)
            least = noises[k] > from ? fmin(least, noises[k]) : least;
        double to = count + 1 < MOST_KINDS ? NOISE_RATIO * fmax(least, none) : INFINITY;
        kinds[count] = (kind){.targets = targets};
        for (int64_t k = 0; k < fit->samples.outputs; k++)
            if (noises[k] > from && noises[k] <= to)
                targets[kinds[count].count++] = k;
        targets += kinds[count].count;
        outputs -= kinds[count].count;
        from = to;
    }
    return count;
}

/* Makes `part` a fit to the same rows, with these targets alone. */
static bool narrow(const bf_fit *fit, kind *own, bf_fit *part)
{
    const bf_samples *all = &fit->samples;
    bf_samples *samples = &part->samples;
    *samples = bf_samples_like(part->pool, all, own->count);
    bf_share_slopes(part->pool, all, own->targets, samples);
    bendfit_model *model = own->model = part->model =
        bf_model_new(fit->job->error, all->inputs, own->count, NULL, NULL);
    if (!bf_ok(fit->job->error))
        return false;
    for (int64_t j = 0; j < all->inputs + own->count; j++) {
        int64_t column = j < all->inputs ? j : all->inputs + own->targets[j - all->inputs];
        model->columns.each[j] = fit->model->columns.each[column];
        for (int64_t i = 0; j >= all->inputs && i < all->rows; i++)
            *bf_cell(samples, i, j) = *bf_cell(all, i, column);
    }
    bf_seal_columns(&model->columns);
    model->report = fit->model->report;
    part->data = NULL;
    part->places.samples = samples;
    part->all = bf_same_rows(samples, fit->all);
    part->split = (bf_split){bf_same_rows(samples, fit->split.train),
                             bf_same_rows(samples, fit->split.held_out), 0};
    return bf_find_components(part);
}

static void choose_for(const bf_folds *whole, kind *own, double from, double to)
{
    bf_local_pool pool = {.error = whole->fit->job->error};
    bf_fit part = *whole->fit;
    part.pool = &pool;
    if (!narrow(whole->fit, own, &part))
        return;
    bf_folds folds = bf_make_folds(&part, false);
    const double *span = whole->progress;
    folds.progress[0] = span[0] + (span[1] - span[0]) * from;
    folds.progress[1] = span[0] + (span[1] - span[0]) * to;
    bf_spend_until(&folds, "looking", 0);
    bf_points points = bf_draw_points(&part, &part.split.train, BF_TUNING_ROWS);
    bf_tuning tuning = bf_tune(part.job, &pool, &(bf_tuning_task){&points, .ridge = NAN}, NULL);
    if (bf_ok(pool.error))
        bf_choose(&folds, &tuning);
}

/* Appends the kind's core, or its members, with outputs of 0 for the other targets. */
static void add_cores(const bf_fit *fit, const kind *own, bf_committee *sum)
{
    const bf_committee *committee = bf_committee_of(&own->model->core);
    for (int64_t m = 0; m < (committee ? committee->count : 1); m++) {
        sum->shares[sum->count] = committee ? committee->shares[m] : 1;
        bf_widen_core(fit->pool, committee ? &committee->members[m] : &own->model->core,
                      own->targets, fit->samples.outputs, &sum->members[sum->count++]);
    }
}

static void add_errors(bendfit_model *model, const kind *own)
{
    const bendfit_model *part = own->model;
    double share = (double)own->count / (double)model->outputs;
    model->report.derivatives += part->report.derivatives;
    model->report.validation_mse += share * part->report.validation_mse;
    model->report.linear_validation_mse += share * part->report.linear_validation_mse;
    if (part->report.between_levels_mse >= 0)
        model->report.between_levels_mse =
            fmax(0, model->report.between_levels_mse) + share * part->report.between_levels_mse;
    for (int64_t k = 0; k < own->count; k++)
        bf_copy(model->target_errors + 3 * own->targets[k],
                part->target_errors ? part->target_errors + 3 * k : (double[]){NAN, NAN, NAN}, 3);
    for (const bf_band *band = part->bands; band < part->bands + part->band_count; band++) {
        for (int64_t k = 0; k < band->count; k++)
            band->targets[k] = own->targets[band->targets[k]];
        model->bands[model->band_count++] = *band;
    }
}

/* The noisiest kind speaks for the training. */
static void join(const bf_fit *fit, const kind *kinds, int count)
{
    bendfit_model *model = fit->model;
    const bendfit_model *noisiest = kinds[count - 1].model;
    int64_t cores = 0, banded = 0;
    for (const kind *own = kinds; own < kinds + count; own++) {
        cores += bf_committee_of(&own->model->core) ? bf_committee_of(&own->model->core)->count : 1;
        banded += own->model->band_count > 0;
    }
    bf_committee sum = {0, bf_allocate(fit->pool, cores, sizeof(bf_core)),
                        bf_doubles(fit->pool, cores)};
    model->report = noisiest->report;
    model->history = noisiest->history;
    model->facts[BENDFIT_TRIALS] = noisiest->facts[BENDFIT_TRIALS];
    model->report.validation_mse = model->report.linear_validation_mse = 0;
    model->report.derivatives = fit->derivatives ? 0 : NAN;
    model->report.between_levels_mse = NAN;
    model->report.choice = "a model for each level of noise";
    model->target_errors = bf_doubles(&model->pool, 3 * model->outputs);
    model->bands = bf_allocate(&model->pool, model->outputs, sizeof *model->bands);
    for (const kind *own = kinds; own < kinds + count && bf_ok(fit->job->error); own++) {
        add_cores(fit, own, &sum);
        add_errors(model, own);
        const char *choice = own->model->report.choice;
        model->report.choice = bf_print(
            &model->pool, "%s; for %s%s, %s", model->report.choice, own->model->link.targets->name,
            own->count > 1 ? " and its like" : "", choice ? choice : "a network");
    }
    model->band_count *= banded == count;
    if (bf_ok(fit->job->error))
        bf_core_as_sum(&model->pool, &model->core, &sum);
    const bf_committee *committee = bf_committee_of(&model->core);
    for (int64_t m = 0; committee && m < committee->count; m++) {
        bendfit_model member = *model;
        member.core = committee->members[m];
        bf_find_coefficients(fit->job->error, &member, NULL);
    }
}

bool bf_choose_by_noise(const bf_folds *folds, const bf_look *look)
{
    const bf_fit *fit = folds->fit;
    kind kinds[MOST_KINDS];
    if (!look->tuning.vector || folds->members || bf_stopped(fit->job))
        return false;
    mark_lone_targets(&fit->samples, look->noises);
    int count = sort_targets(fit, look->noises, kinds);
    if (count < 2)
        return false;
    for (int i = 0; i < count; i++)
        choose_for(folds, &kinds[i], (double)i / count, (i + 1.0) / count);
    if (bf_ok(fit->job->error))
        join(fit, kinds, count);
    for (int i = 0; i < count; i++)
        if (kinds[i].model)
            bf_pool_absorb(&fit->model->pool, &kinds[i].model->pool);
    return true;
}
