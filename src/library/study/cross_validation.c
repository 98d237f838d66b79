/* Each fold gets a whole fit of its own, so its scaling and its choices never see the rows that
 * score it. If the latest rows are held out, fold f trains on all rows before its block. */
#include "base/matrix.h"
#include "choose/method.h"
#include "model/classes.h"
#include "model/complete.h"
#include "model/score.h"
#include "study/study.h"
#include "train/strata.h"

typedef struct study {
    const bf_job *job;
    const bf_options *options;
    const bendfit_data *data;
    const char **class_names; /* of all rows, so that every fold knows each; or null */
    bf_places places;
    int folds, fold;
} study;

static bendfit_data copy_rows(bf_pool *pool, const study *s, const bf_rows *rows)
{
    const bendfit_data *data = s->data;
    const bf_samples *samples = rows->samples;
    double *values = bf_doubles(pool, rows->count * samples->pitch);
    double *weights = data->weights ? bf_doubles(pool, rows->count) : NULL;
    int64_t *groups = data->groups ? bf_allocate(pool, rows->count, sizeof *groups) : NULL;
    if (!bf_ok(pool->error))
        return *data;
    for (int64_t i = 0; i < rows->count; i++) {
        int64_t origin = bf_origin(samples, bf_row_number(rows, i));
        bf_copy(values + i * samples->pitch, bf_row(rows, i), samples->pitch);
        /* The samples have lost the blanks, which each fit fills for itself. */
        bf_read_rows(&data->x, (bf_range){.first = origin, .count = 1}, values + i * samples->pitch,
                     samples->pitch);
        double *y = bf_targets(samples, values + i * samples->pitch);
        if (s->class_names)
            *y = (double)bf_likeliest(y, samples->outputs);
        if (weights)
            weights[i] = bf_weight(samples, bf_row(rows, i));
        if (groups)
            groups[i] = data->groups[origin];
    }
    return (bendfit_data){
        {values, rows->count, samples->inputs, samples->pitch, 1},
        {bf_targets(samples, values), rows->count, data->y.columns, samples->pitch, 1},
        weights,
        groups,
        data->input_names,
        data->output_names,
        s->class_names};
}

/* Turns progress through one fold into progress through all, where the time limit holds. */
static int relay(const bendfit_progress *progress, void *user)
{
    const study *s = user;
    bendfit_progress whole = *progress;
    whole.fraction = (s->fold + progress->fraction) / s->folds;
    s->job->watch->stage = progress->stage;
    bf_poll(s->job, whole);
    return bf_stopped(s->job);
}

static double error_on(const bf_job *job, const bendfit_model *model, const bendfit_data *data)
{
    bendfit_errors numbers;
    bendfit_class_errors classes;
    if (model->link.classified)
        return bf_evaluate_classes(job, model, data, &classes) ? classes.log_loss : NAN;
    return bf_evaluate(job, model, data, &numbers, NULL) ? numbers.mse : NAN;
}

/* Its error is NaN if either side of the split is empty. */
static bendfit_score score_fold(study *s)
{
    bf_local_pool pool = {.error = s->job->error};
    int64_t total = s->places.total;
    bf_range held = bf_part(total, s->folds + s->places.latest, s->fold);
    int64_t first = s->places.latest ? held.first : 0;
    bf_split split = bf_split_at(s->job, &pool, &s->places, held, (bf_range){first, total - first});
    if (!bf_split_usable(&split) || !bf_ok(pool.error))
        return (bendfit_score){.held_out_mse = NAN};
    bendfit_data train = copy_rows(&pool, s, &split.train);
    bendfit_data held_out = copy_rows(&pool, s, &split.held_out);
    /* A linear model would only spend ten more fits on intervals that are never used. */
    if (bf_named_model(s->options) == BF_MODEL_LINEAR &&
        bf_number(s->options, BF_OPT_VALIDATION, 0) == 0)
        train.groups = NULL;
    bf_watch watch = {.callback = bf_watched(s->job) ? relay : NULL,
                      .user = s,
                      .started = bf_seconds(),
                      .stage = "fitting"};
    bf_job job = *s->job;
    job.watch = &watch;
    bendfit_model *model = bf_fit_model(&job, s->options, &train, NULL, NULL);
    bendfit_score score = {.seconds = bf_seconds() - watch.started};
    if (model && !bf_stopped(s->job)) {
        score.train_mse = model->report.train_mse;
        score.held_out_mse = error_on(&job, model, &held_out);
        score.parameters = (double)model->core.parameters;
        score.updates = model->report.updates;
    }
    bendfit_model_free(model);
    return score;
}

/* A large group can leave a fold empty, and that fold is then passed over. */
static void average_folds(study *s, bendfit_score *mean)
{
    double n = 0, squares = 0;
    s->job->watch->stage_length = 1;
    for (; s->fold < s->folds && bf_ok(s->job->error); s->fold++) {
        if (relay(&(bendfit_progress){.stage = "fitting", .loss = NAN}, s))
            break;
        bendfit_score score = score_fold(s);
        if (isnan(score.held_out_mse))
            continue;
        double change = score.held_out_mse - mean->held_out_mse;
        n++;
        mean->held_out_mse += change / n;
        squares += change * (score.held_out_mse - mean->held_out_mse);
        mean->train_mse += (score.train_mse - mean->train_mse) / n;
        mean->parameters += (score.parameters - mean->parameters) / n;
        mean->updates += (score.updates - mean->updates) / n;
        mean->seconds += (score.seconds - mean->seconds) / n;
    }
    mean->standard_error = sqrt(squares / (n * (n - 1)));
    if (bf_stopped(s->job))
        mean->train_mse = mean->held_out_mse = mean->standard_error = NAN;
    else if (n < 2)
        bf_fail(s->job->error, BENDFIT_ERROR_DATA,
                "cross-validation needs at least %d distinct rows or groups", 2 + s->places.latest);
}

void bf_cross_validate(const bf_job *job, const bf_options *options, const bendfit_data *data,
                       int folds, bendfit_score *score)
{
    *score = (bendfit_score){0};
    if (folds < 2)
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT, "cross-validation needs at least 2 folds");
    bf_local_pool pool = {.error = job->error};
    study s = {.job = job,
               .options = options,
               .data = data,
               .folds = (int)bf_clamp(data->x.rows, 2, folds)};
    bf_incomplete_kind incomplete = bf_incomplete(options);
    bendfit_data complete =
        incomplete == BF_REFUSE ? *data : bf_without_blanks(&pool, data, incomplete == BF_DROP);
    bendfit_model *named = bf_model_for(job, &complete, bf_chosen_loss(options), NULL);
    const bendfit_data *spelt = named ? bf_spell_out_classes(&pool, named, &complete) : NULL;
    bf_samples samples;
    if (spelt && bf_samples_read(job, &pool, spelt, named->columns.each, &samples) &&
        bf_find_places(job, &pool, &samples, data->groups, bf_seed(options),
                       bf_integer(options, BF_OPT_SPLIT, 0) == BF_SPLIT_LATEST, &s.places)) {
        if (named->link.classified) {
            s.class_names = bf_class_names(&pool, named);
            bf_stratify(job, &s.places);
        }
        average_folds(&s, score);
    }
    bendfit_model_free(named);
}
