#include "train/committee.h"

#include "base/matrix.h"
#include "model/predict.h"

bf_member bf_new_member(const bf_fit *fit, const bf_recipe *recipe, const bf_split *split,
                        int64_t number)
{
    bool asked = fit->split.held_out.total > 0 || recipe->patience > 0;
    bf_member member = {.recipe = *recipe,
                        .split = split,
                        .early_stop = asked && split->held_out.total > 0,
                        .share = 1};
    member.recipe.member = number;
    member.recipe.alone = false;
    return member;
}

bool bf_finished(const bf_member *member)
{
    return member->model && member->outcome.stop >= BF_STOP_EPOCHS;
}

typedef struct committee {
    const bf_fit *fit;
    bf_member *members;
} committee;

static void train_one(const bf_job *job, const bendfit_model *parent, bf_member *member)
{
    const bf_split *split = member->split;
    const bf_recipe *recipe = &member->recipe;
    bendfit_model *model = bf_model_new(job->error, parent->inputs, parent->outputs, NULL, NULL);
    if (!(member->model = model))
        return;
    memcpy(model->columns, parent->columns,
           (size_t)(model->inputs + model->outputs) * sizeof *model->columns);
    member->outcome.stop = BF_STOP_CONVERGED;
    if (!recipe->solver) {
        if (bf_model_as_linear(model, (bf_basis_choice){BF_POLY, 1, true}))
            bf_solve_linear(job, model, &split->train, recipe->settings.l2);
    } else if (bf_begin_network(job, model, recipe, member->start, &split->train)) {
        member->outcome = bf_train(job, model, recipe, &split->train,
                                   member->early_stop ? &split->held_out : NULL);
    }
    member->predictions = bf_doubles(&model->pool, split->held_out.count * model->outputs);
    if (split->held_out.count > 0)
        bf_predict_samples(job, model, &split->held_out, member->predictions);
}

static void train_member(const bf_job *job, void *argument, int64_t index)
{
    const committee *c = argument;
    bf_member *member = &c->members[index];
    if (index > 0 && bf_stopped(job) && member->recipe.solver)
        return;
    bf_job own = *job;
    own.error = &member->error;
    train_one(&own, c->fit->model, member);
    if (!bf_ok(&member->error))
        bf_free_members(member, 1);
    if (member->error.status != BENDFIT_ERROR_DIVERGED || job->processes)
        bf_error_adopt(job->error, &member->error);
}

bool bf_train_members(const bf_fit *fit, bf_member *members, int64_t count)
{
    bf_job_each(fit->job, count, train_member, &(committee){fit, members});
    return bf_ok(fit->job->error);
}

void bf_free_members(bf_member *members, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        bf_model_free(members[i].model);
        members[i].model = NULL;
    }
}

static bool counts(const bf_member *member)
{
    return member->model && member->share > 0;
}

static bool finished(const bf_member *member)
{
    return counts(member) && bf_finished(member);
}

static void copy_units(bendfit_model *mean, int64_t first, const bendfit_model *member,
                       double share)
{
    const bf_layer *to = mean->network.layers, *from = member->network.layers;
    for (int64_t j = 0; j <= mean->inputs; j++)
        bf_copy(mean->theta + bf_weight_at(to, j, first), member->theta + bf_weight_at(from, j, 0),
                from->units);
    for (int64_t k = 0; k < mean->outputs; k++) {
        for (int64_t unit = 0; unit < from->units; unit++)
            mean->theta[bf_weight_at(to + 1, first + unit, k)] =
                share * member->theta[bf_weight_at(from + 1, unit, k)];
        mean->theta[to[1].biases + k] += share * member->theta[from[1].biases + k];
    }
}

static void report_members(const bf_fit *fit, const bf_member *members, int64_t count,
                           const bf_member *leader)
{
    bendfit_model *model = fit->model;
    double used = 0, updates = 0;
    for (int64_t i = 0; i < count; i++) {
        used += counts(&members[i]);
        updates += counts(&members[i]) ? (double)members[i].model->checkpoint.updates : 0;
    }
    bf_stop stop = bf_stopped(fit->job) ? bf_stopped(fit->job) : leader->outcome.stop;
    bf_report_recipe(model, &leader->recipe, leader->split->train.total);
    bf_note_number(model, BENDFIT_REPORT, "members", used);
    bf_note_number(model, BENDFIT_REPORT, "epochs", (double)leader->model->checkpoint.epochs);
    bf_note_number(model, BENDFIT_REPORT, "updates", updates);
    bf_note_number(model, BENDFIT_REPORT, "l2", leader->outcome.l2);
    bf_note_text(model, BENDFIT_REPORT, "stop", "%s", bf_stop_name(stop));
    const bf_history *history = &leader->model->history;
    model->history = (bf_history){
        history->rows, bf_copy_doubles(&model->pool, history->values, 3 * history->rows)};
}

bool bf_merge_members(const bf_fit *fit, bf_member *members, int64_t count)
{
    bool any_finished = false;
    for (int64_t i = 0; i < count; i++)
        any_finished |= finished(&members[i]);
    const bf_member *leader = NULL;
    double total = 0;
    int64_t used = 0, units = 0;
    for (bf_member *member = members; member < members + count; member++) {
        if (any_finished ? !finished(member) : !counts(member)) {
            member->share = 0;
            continue;
        }
        leader = leader && leader->share >= member->share ? leader : member;
        total += member->share;
        units += member->recipe.hidden.units[0];
        used++;
    }
    for (int64_t i = 0; !leader && i < count; i++)
        bf_error_adopt(fit->job->error, &members[i].error);
    if (!leader)
        return bf_fail(fit->job->error, BENDFIT_ERROR_NUMERICAL, "no network could be trained");
    bf_widths hidden = leader->recipe.hidden;
    hidden.units[0] = units;
    if (!bf_model_as_network(fit->model, &hidden, leader->recipe.activation))
        return false;
    if (used == 1) /* which may be deep */
        bf_copy(fit->model->theta, leader->model->theta, fit->model->size);
    for (int64_t i = 0, first = 0; used > 1 && i < count; i++)
        if (counts(&members[i])) {
            copy_units(fit->model, first, members[i].model, members[i].share / total);
            first += members[i].recipe.hidden.units[0];
        }
    report_members(fit, members, count, leader);
    return bf_ok(fit->job->error);
}

bf_rows bf_out_of_fold(const bf_fit *fit, const bf_member *members, int64_t count,
                       double **predictions)
{
    int64_t outputs = fit->samples.outputs, rows = 0;
    double *sums = *predictions = bf_doubles(fit->pool, fit->samples.rows * outputs);
    double *shares = bf_doubles(fit->pool, fit->samples.rows);
    uint32_t *index = bf_allocate(fit->pool, fit->samples.rows, sizeof *index);
    for (const bf_member *member = members; index && member < members + count; member++)
        for (int64_t i = 0; counts(member) && i < member->split->held_out.count; i++) {
            int64_t row = bf_row_number(&member->split->held_out, i);
            shares[row] += member->share;
            for (int64_t k = 0; k < outputs; k++)
                sums[row * outputs + k] += member->share * member->predictions[i * outputs + k];
        }
    for (int64_t row = 0; index && row < fit->samples.rows; row++) {
        if (shares[row] == 0)
            continue;
        for (int64_t k = 0; k < outputs; k++)
            sums[rows * outputs + k] = sums[row * outputs + k] / shares[row];
        index[rows++] = (uint32_t)row;
    }
    return bf_rows_of(fit->job, &fit->samples, index, rows);
}
