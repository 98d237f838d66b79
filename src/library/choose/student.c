#include "choose/student.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "train/blend.h"
#include "train/components.h"

static bf_samples make_lessons(const bf_fit *fit, const bf_guard *guard)
{
    bf_prober prober = guard->prober;
    int64_t inputs = fit->samples.inputs, outputs = fit->samples.outputs;
    bf_probe_kind widest =
        inputs <= MOST_FILLED_INPUTS || guard->rival->exact ? BF_IN_BOX : BF_NEAR_ROWS;
    const bf_probe_kind kinds[] = {
        BF_NEAR_ROWS,    BF_NEAR_ROWS,  prober.with_levels ? BF_BETWEEN_LEVELS : BF_NEAR_ROWS,
        BF_BETWEEN_ROWS, BF_PAST_EDGES, widest,
        widest,          widest};
    bf_samples lessons = bf_samples_new(
        fit->pool, LESSONS_PER_INPUT * bf_min(inputs, MOST_FILLED_INPUTS), inputs, outputs, false);
    for (int i = 0; lessons.values && i < BF_COUNT(kinds); i++)
        bf_place_probes(&prober, kinds[i], &lessons, bf_part(lessons.rows, BF_COUNT(kinds), i));
    bf_local_pool pool = {.error = fit->job->error};
    const double *labels = bf_predict_rows(fit->job, &pool, guard->rival->process.model,
                                           &(bf_rows){&lessons, .count = lessons.rows})
                               .values;
    for (int64_t i = 0; i < lessons.rows && bf_ok(fit->job->error); i++)
        bf_copy(bf_cell(&lessons, i, inputs), labels + i * outputs, outputs);
    bf_share_components(fit->pool, fit->samples.components, &lessons);
    return lessons;
}

/* A student keeps the weights that do best on lessons that it is not taught. */
static bf_split split_lessons(const bf_fit *fit, const bf_samples *lessons)
{
    uint32_t *index = bf_allocate(fit->pool, lessons->rows, sizeof *index);
    int64_t first = 0, last = lessons->rows;
    if (!index)
        return (bf_split){0};
    for (int64_t i = 0; i < lessons->rows; i++)
        index[i % LESSONS_PER_TEST ? first++ : --last] = (uint32_t)i;
    return (bf_split){bf_rows_of(fit->job, lessons, index, first),
                      bf_rows_of(fit->job, lessons, index + first, lessons->rows - first), 0};
}

/* Further epochs that the user names are paid for apart. */
static double work_of(bf_recipe recipe, const bf_rows *lessons)
{
    recipe.epochs =
        bf_min(recipe.epochs, recipe.solver == &bf_lm ? STUDENT_LM_STEPS : STUDENT_LBFGS_STEPS);
    return bf_network_trainer.work(&recipe, lessons->samples, lessons->total);
}

/* Two layers have about as many parameters as the one of `units` would. */
static bf_widths widths_for(const bf_guard *guard, int64_t units)
{
    double side = (double)(guard->probes.inputs + 3) / 2;
    int64_t each = llround(sqrt(side * side + 2 * side * (double)units) - side);
    return guard->rival->exact && units > STUDENT_SHALLOW_UNITS ? (bf_widths){2, {each, each}}
                                                                : (bf_widths){1, {units}};
}

static bf_recipe recipe_for(const bf_fit *fit, const bf_rows *lessons, bf_widths hidden,
                            double limit)
{
    bf_recipe recipe = {0};
    for (int cheap = 0; cheap < 2; cheap++) {
        recipe = bf_plain_recipe(cheap ? &bf_lbfgs : &bf_lm, lessons->total);
        recipe.hidden = hidden;
        recipe.start = BF_START_SOLVED;
        recipe.epochs = cheap ? STUDENT_LBFGS_STEPS : STUDENT_LM_STEPS;
        bf_obey_options(&recipe, fit->options);
        bf_complete_recipe(&recipe, lessons->total);
        if (work_of(recipe, lessons) <= limit)
            break;
    }
    return recipe;
}

static double loss_of(const bf_guard *guard, const bf_member *members, int64_t count)
{
    double sum = 0;
    for (const bf_member *m = members; m < members + count; m++)
        sum += bf_finished(m)
                   ? bf_score_model(guard->folds->fit->job, m->model, &m->split->held_out).loss +
                         bf_swing(guard, m->model, NULL)
                   : INFINITY;
    return sum / (double)count;
}

bool bf_teach_student(const bf_fit *fit, const bf_guard *guard)
{
    const bf_options *options = fit->options;
    if (fit->samples.inputs > MOST_STUDENT_INPUTS || fit->bends ||
        !bf_options_allow(options, &bf_lm) ||
        (bf_is_set(options, BF_OPT_EPOCHS) && !guard->rival->exact))
        return false;
    bf_samples lessons = make_lessons(fit, guard);
    bf_split split = split_lessons(fit, &lessons);
    double goal = STUDENT_GOAL * guard->amplitude * bf_mean_doubt(guard, BF_AT_ROWS);
    double least = INFINITY, left = bf_student_budget(guard->folds->budget);
    /* Of two students the better is kept, unless the user has asked for a committee. */
    int64_t kept = bf_max(1, guard->folds->members), count = bf_max(2, kept);
    bf_member *best = bf_allocate(fit->pool, kept + count, sizeof *best);
    for (int64_t units = STUDENT_FIRST_UNITS;
         least > goal && bf_ok(fit->job->error) && !bf_stopped(fit->job); units *= 2) {
        bf_recipe recipe = recipe_for(fit, &split.train, widths_for(guard, units), left / 2);
        left -= 2 * work_of(recipe, &split.train);
        if (left < 0)
            break;
        bf_member *tried = best + kept;
        for (int64_t i = 0; i < count; i++) {
            tried[i] = bf_new_member(fit, &bf_network_trainer, &recipe, &split, i);
            tried[i].early_stop = true;
        }
        bf_train_members(fit, tried, count);
        for (bf_member *first = tried; first < tried + count; first += kept) {
            double loss = loss_of(guard, first, kept);
            bf_free_members(loss < least ? best : first, kept);
            if (loss < least)
                memcpy(best, first, (size_t)kept * sizeof *best);
            least = fmin(least, loss);
        }
        if (bf_is_set(options, BF_OPT_HIDDEN))
            break;
    }
    bf_blend blend = bf_new_blend(fit->pool, kept);
    if (best)
        bf_add_to_blend(&blend, best, kept, 1, 1);
    bool taught = blend.count > 0 && bf_adopt_blend(fit, &blend);
    bf_free_members(best, kept);
    return taught;
}

bf_predictions bf_student_held_out(const bf_guard *guard, const bendfit_model *student)
{
    const bf_fit *fit = guard->folds->fit;
    const bf_process *rival = &guard->rival->process;
    const bf_rows *rows = &rival->held_out.rows;
    bf_local_pool pool = {.error = fit->job->error};
    bf_predictions own = bf_predict_rows(fit->job, fit->pool, student, rows);
    const double *taught = bf_predict_rows(fit->job, &pool, rival->model, rows).values;
    for (int64_t at = 0; at < rows->count * student->outputs && bf_ok(pool.error); at++)
        own.values[at] += rival->held_out.values[at] - taught[at];
    return own;
}
