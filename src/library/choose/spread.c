#include "choose/spread.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "model/committee.h"
#include "train/calibrate.h"
#include "train/member.h"

/* A spread is the sum of these networks: two for the noise, and one for the doubt. */
typedef struct spread {
    const bf_guard *guard;
    bf_band *band;
    bf_fit fit; /* of a logarithm of a size, to the inputs and the prediction */
    bf_member members[3];
    bf_core parts[3];
    double shares[3];
    int count;
} spread;

static void add_part(spread *s, const bf_member *member, double share)
{
    if (!member->model)
        return;
    s->parts[s->count] = member->model->core;
    s->shares[s->count++] = share;
}

static bf_samples lessons_at(const spread *s, const bf_predictions *p)
{
    int64_t inputs = p->rows.samples->inputs, outputs = p->rows.samples->outputs;
    bf_samples lessons = bf_samples_new(s->fit.pool, p->rows.count, inputs + 1, 1, false);
    for (int64_t i = 0; lessons.values && i < lessons.rows; i++) {
        bf_copy(bf_cell(&lessons, i, 0), bf_row(&p->rows, i), inputs);
        *bf_cell(&lessons, i, inputs) = p->values[i * outputs + *s->band->targets];
    }
    return lessons;
}

static bf_recipe recipe_of(const spread *s, int64_t units, int64_t steps)
{
    bf_recipe recipe = bf_plain_recipe(&bf_lbfgs, 1);
    recipe.hidden.units[0] = units;
    recipe.epochs = steps;
    recipe.seed = bf_seed(s->fit.options);
    recipe.alone = false;
    bf_complete_recipe(&recipe, 1);
    return recipe;
}

/* Rows of one place stay on one side. */
static void halve(const spread *s, const bf_rows *rows, const bf_samples *lessons, bf_split *halves)
{
    uint32_t *index = bf_allocate(s->fit.pool, rows->count, sizeof *index);
    int64_t first = 0, last = rows->count;
    for (int64_t i = 0; index && i < rows->count; i++)
        index[bf_mix(0, (uint64_t)s->fit.places.place[bf_row_number(rows, i)]) % 2 ? first++
                                                                                   : --last] =
            (uint32_t)i;
    halves[0].train = halves[1].held_out = bf_rows_of(s->fit.job, lessons, index, first);
    halves[1].train = halves[0].held_out = bf_rows_of(
        s->fit.job, lessons, index ? index + first : NULL, index ? rows->count - first : 0);
}

/* Each of two networks learns the errors' sizes from half of the rows, and says what to expect of
 * the others. They are kept if that is clearly better than one size for all. */
static void learn_noise(spread *s, const bf_predictions *held_out, const bf_samples *lessons,
                        double *logs)
{
    const bf_band *band = s->band;
    const bf_samples *samples = held_out->rows.samples;
    for (int64_t i = 0; i < lessons->rows; i++) {
        const double *y = bf_targets(samples, bf_row(&held_out->rows, i)),
                     *f = held_out->values + i * samples->outputs;
        double size = LEAST_SIZE;
        for (int64_t k = 0; k < band->count; k++)
            size += band->scales[k] > 0 ? fabs(f[band->targets[k]] - y[band->targets[k]]) /
                                              band->scales[k] / (double)band->count
                                        : 0;
        *bf_cell(lessons, i, lessons->inputs) = log(size);
    }
    bf_split halves[2] = {0};
    halve(s, &held_out->rows, lessons, halves);
    if (bf_min(halves->train.count, halves->held_out.count) < LEAST_NOISE_ROWS)
        return;
    for (int h = 0; h < 2; h++) {
        s->members[h] = (bf_member){&bf_network_trainer, recipe_of(s, NOISE_UNITS, NOISE_STEPS),
                                    &halves[h], .early_stop = true};
        s->members[h].recipe.member = h;
        s->members[h].recipe.patience = NOISE_PATIENCE;
        s->members[h].recipe.sparsity =
            NOISE_SPARSITY * bf_sparsity_scale((double)lessons->inputs, halves[h].train.total);
    }
    if (!bf_train_members(&s->fit, s->members, 2) || !bf_finished(&s->members[0]) ||
        !bf_finished(&s->members[1]))
        return;
    double sum = 0, squares = 0;
    for (int h = 0; h < 2; h++)
        for (int64_t i = 0; s->members[h].predictions && i < halves[h].held_out.count; i++) {
            double y = *bf_targets(lessons, bf_row(&halves[h].held_out, i)),
                   f = s->members[h].predictions[i];
            double gain =
                bf_spread_loss.of_row(&(double){0}, &y, 1, 1) - bf_spread_loss.of_row(&f, &y, 1, 1);
            logs[bf_row_number(&halves[h].held_out, i)] = f;
            sum += gain;
            squares += gain * gain;
        }
    bool clear = sum > NOISE_EVIDENCE * sqrt(fmax(0, squares - sum * sum / (double)lessons->rows));
    for (int h = 0; clear && h < 2; h++)
        add_part(s, &s->members[h], 0.5);
    if (!clear)
        bf_zero(logs, lessons->rows);
}

/* The square error to expect at a probe, without the noise and in the band's scales. */
static double expected_in_band(const spread *s, const double *predictions, int64_t probe)
{
    const bf_band *band = s->band;
    double sum = 0;
    for (int64_t k = 0; k < band->count; k++)
        if (band->scales[k] > 0)
            sum += bf_expected_error(s->guard, predictions, probe, band->targets[k]) /
                   pow(band->scales[k], 2);
    return sum / (double)band->count;
}

static double median(bf_pool *pool, const double *values, int64_t count)
{
    double *sorted = bf_copy_doubles(pool, values, count);
    if (sorted)
        bf_sort(sorted, count);
    return sorted ? sorted[count / 2] : 0;
}

/* The logarithm of the size that the noise's networks, if they were kept, expect at each lesson. */
static const double *expected_noise(const spread *s, const bf_samples *lessons)
{
    double *logs = bf_doubles(s->fit.pool, lessons->rows);
    for (int h = 0; h < s->count; h++) {
        const double *own = bf_predict_rows(s->fit.job, s->fit.pool, s->members[h].model,
                                            &(bf_rows){lessons, .count = lessons->rows})
                                .values;
        for (int64_t i = 0; own && i < lessons->rows; i++)
            logs[i] += s->shares[h] * own[i];
    }
    return logs;
}

/* A network learns how much more error is expected at the probes than is usual at the rows. That
 * multiplies the noise's size, so it must be the larger where that is small. */
static void learn_doubt(spread *s, const double *predictions, const bf_samples *at_rows,
                        double *logs)
{
    const bf_guard *guard = s->guard;
    bf_predictions probed = {{&guard->probes, .count = guard->probes.rows}, (double *)predictions};
    bf_samples lessons = lessons_at(s, &probed);
    double *errors = bf_doubles(s->fit.pool, lessons.rows);
    const double *noise = expected_noise(s, &lessons);
    if (!bf_ok(s->fit.job->error))
        return;
    for (int64_t i = 0; i < lessons.rows; i++)
        errors[i] = expected_in_band(s, predictions, i);
    bf_range rows = guard->parts[BF_AT_ROWS];
    double usual = USUAL_DOUBT * median(s->fit.pool, errors + rows.first, rows.count);
    double weight = pow(bf_caution(guard), 2) * bf_probe_weight((double)guard->probes.inputs);
    int64_t wider = 0;
    for (int64_t i = 0; i < rows.first; i++) {
        double widening =
            sqrt(1 + weight * fmax(0, errors[i] - usual) * exp(-2 * fmin(0, noise[i])));
        *bf_cell(&lessons, i, lessons.inputs) = log(widening);
        wider += widening > NOTABLE_WIDENING;
    }
    if (wider < rows.first / FEW_PROBES)
        return;
    bf_split split = {.train = bf_rows_of(s->fit.job, &lessons, NULL, lessons.rows)};
    bf_member *member = &s->members[2];
    *member =
        (bf_member){&bf_network_trainer, recipe_of(s, DOUBT_UNITS, DOUBT_STEPS), .split = &split};
    if (!bf_train_members(&s->fit, member, 1) || !bf_finished(member))
        return;
    add_part(s, member, 1);
    /* A widening at the rows must not be calibrated away: it is for the points beside them. That
     * holds only as far as the probes count. */
    double calibrated = log(NOTABLE_WIDENING) / bf_probe_weight((double)guard->probes.inputs);
    const double *own = bf_predict_rows(s->fit.job, s->fit.pool, member->model,
                                        &(bf_rows){at_rows, .count = at_rows->rows})
                            .values;
    for (int64_t i = 0; i < at_rows->rows && bf_ok(s->fit.job->error); i++)
        logs[i] += fmin(own[i], calibrated);
}

static void fit_spread(spread *s, bendfit_model *model, const bf_predictions *held_out,
                       const double *probed)
{
    bf_samples lessons = lessons_at(s, held_out);
    double *sizes = bf_doubles(s->fit.pool, lessons.rows);
    if (!bf_ok(s->fit.job->error))
        return;
    learn_noise(s, held_out, &lessons, sizes);
    if (probed)
        learn_doubt(s, probed, &lessons, sizes);
    for (int64_t i = 0; i < lessons.rows; i++)
        sizes[i] = exp(sizes[i]);
    s->band->spread = (bf_core){.inputs = lessons.inputs, .outputs = 1};
    if (s->count > 0 && bf_core_as_sum(&model->pool, &s->band->spread,
                                       &(bf_committee){s->count, s->parts, s->shares}))
        bf_score_band(s->fit.job, s->band, held_out, sizes);
    bf_free_members(s->members, BF_COUNT(s->members));
}

void bf_fit_spreads(const bf_guard *guard, const bf_predictions *held_out)
{
    const bf_fit *fit = guard->folds->fit;
    bendfit_model *model = fit->model;
    bf_predictions some = *held_out;
    some.rows = bf_rows_of(fit->job, &fit->samples, some.rows.index,
                           bf_min(some.rows.count, MOST_NOISE_ROWS));
    bendfit_model *sizes = bf_model_new(fit->job->error, model->inputs + 1, 1, NULL, NULL);
    const double *probed = guard->rival->process.model ? bf_probe(guard, fit->pool, model) : NULL;
    for (int64_t b = 0; b < model->band_count && bf_ok(fit->job->error); b++) {
        bf_local_pool pool = {.error = fit->job->error};
        spread s = {guard, &model->bands[b], .fit = *fit};
        s.fit.model = sizes;
        sizes->link.loss = &bf_spread_loss;
        s.fit.pool = &pool;
        if (model->inputs <= MOST_RIVAL_INPUTS && !bf_stopped(fit->job))
            fit_spread(&s, model, &some, probed);
        if (s.band->score_count < FEW_SCORES)
            bf_raise_scores(&model->pool, s.band, bf_typical_score(s.band), some.rows.total);
    }
    bendfit_model_free(sizes);
}

static double doubt_with_noise(const bf_guard *guard, int part)
{
    return bf_mean_doubt(guard, part) + guard->rival->process.doubt.ridge;
}

/* Held-out rows cannot test a doubt that is far above theirs. */
double bf_caution(const bf_guard *guard)
{
    double untested =
        fmax(doubt_with_noise(guard, BF_BETWEEN_LEVELS), doubt_with_noise(guard, BF_BETWEEN_ROWS)) /
        doubt_with_noise(guard, BF_AT_ROWS);
    return fmin(MOST_CAUTION,
                LEAST_CAUTION * pow(fmax(1, untested),
                                    CAUTION_POWER * bf_probe_weight((double)guard->probes.inputs)));
}

/* In the user's units. */
static double mean_error(const bf_guard *guard, const double *predictions, int part, int64_t k)
{
    const bendfit_model *model = guard->folds->fit->model;
    const bendfit_column *target = &model->link.targets[k];
    bf_range range = guard->parts[part];
    double sum = 0;
    for (int64_t i = range.first; i < range.first + range.count; i++)
        sum +=
            bf_expected_error(guard, predictions, i, k) / (double)range.count *
            pow(bf_link_slope(target, bf_unscaled(target, predictions[i * model->outputs + k])), 2);
    return sum;
}

void bf_report_between_levels(const bf_guard *guard)
{
    const bf_fit *fit = guard->folds->fit;
    bendfit_model *model = fit->model;
    if (guard->parts[BF_BETWEEN_LEVELS].count == 0 || !model->target_errors)
        return;
    const double *predictions = bf_probe(guard, fit->pool, model);
    double added = 0;
    for (int64_t k = 0; k < model->outputs && bf_ok(fit->job->error); k++) {
        double more = fmax(0, mean_error(guard, predictions, BF_BETWEEN_LEVELS, k) -
                                  mean_error(guard, predictions, BF_AT_ROWS, k));
        model->target_errors[3 * k + BF_OWN_ERROR] += more;
        added += more / (double)model->outputs;
    }
    model->report.between_levels_mse = added;
    model->report.validation_mse += added;
}
