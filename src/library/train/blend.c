#include "train/blend.h"

#include "model/committee.h"

bf_blend bf_new_blend(bf_pool *pool, int64_t most)
{
    bf_blend blend = {.members = bf_allocate(pool, most, sizeof *blend.members)};
    blend.weights = bf_doubles(pool, most);
    return blend;
}

void bf_add_to_blend(bf_blend *blend, const bf_member *members, int64_t count, int64_t stride,
                     double weight)
{
    bool any_finished = false;
    for (int64_t i = 0; i < count; i += stride)
        any_finished |= bf_finished(&members[i]);
    for (int64_t i = 0; blend->weights && weight > 0 && i < count; i += stride)
        if (any_finished ? bf_finished(&members[i]) : members[i].model != NULL) {
            blend->members[blend->count] = &members[i];
            blend->weights[blend->count++] = weight;
        }
}

/* Appends the rows that one fold holds out, if the blend has members of that fold. */
static void add_fold(const bf_blend *blend, int fold, uint32_t *index, bf_predictions *all)
{
    const bf_rows *rows = NULL;
    int64_t outputs = all->rows.samples->outputs;
    double *sums = all->values + all->rows.count * outputs, total = 0;
    for (int64_t m = 0; m < blend->count; m++) {
        const bf_member *member = blend->members[m];
        if (member->split->fold != fold)
            continue;
        rows = &member->split->held_out;
        total += blend->weights[m];
        for (int64_t at = 0; at < rows->count * outputs; at++)
            sums[at] += blend->weights[m] * member->predictions[at];
    }
    for (int64_t at = 0; rows && at < rows->count * outputs; at++)
        sums[at] /= total;
    for (int64_t i = 0; rows && i < rows->count; i++)
        index[all->rows.count++] = (uint32_t)bf_row_number(rows, i);
}

bf_predictions bf_blend_held_out(const bf_fit *fit, const bf_blend *blend)
{
    int64_t counts[BF_FOLDS] = {0}, rows = 0;
    for (int64_t m = 0; m < blend->count; m++) {
        const bf_split *split = blend->members[m]->split;
        rows += bf_max(0, split->held_out.count - counts[split->fold]);
        counts[split->fold] = bf_max(counts[split->fold], split->held_out.count);
    }
    uint32_t *index = bf_allocate(fit->pool, rows, sizeof *index);
    bf_predictions all = {{.samples = fit->all.samples},
                          bf_doubles(fit->pool, rows * fit->samples.outputs)};
    for (int fold = 0; all.values && fold < BF_FOLDS; fold++)
        add_fold(blend, fold, index, &all);
    all.rows = bf_rows_of(fit->job, all.rows.samples, index, all.rows.count);
    return all;
}

/* The member with the most weight speaks for all. */
static void report_training(const bf_fit *fit, const bf_blend *blend)
{
    bendfit_model *model = fit->model;
    int64_t heaviest = 0;
    for (int64_t m = 0; m < blend->count; m++) {
        heaviest = blend->weights[m] > blend->weights[heaviest] ? m : heaviest;
        model->report.updates += (double)blend->members[m]->trained->checkpoint.updates;
    }
    const bf_member *leader = blend->members[heaviest];
    bf_report_recipe(&model->report, &leader->recipe, &leader->split->train);
    model->report.members = (double)blend->count;
    model->report.epochs = (double)leader->trained->checkpoint.epochs;
    model->report.l2 = leader->outcome.l2;
    model->report.stop = bf_stopped(fit->job) ? bf_stopped(fit->job) : leader->outcome.stop;
    const bf_history *history = &leader->trained->history;
    model->history = (bf_history){
        history->rows, bf_copy_doubles(&model->pool, history->values, 3 * history->rows)};
}

bool bf_adopt_blend(const bf_fit *fit, const bf_blend *blend)
{
    if (blend->count == 0)
        return bf_fail(fit->job->error, BENDFIT_ERROR_NUMERICAL, "no network could be trained");
    bf_committee sum = {blend->count, bf_allocate(fit->pool, blend->count, sizeof(bf_core)),
                        bf_doubles(fit->pool, blend->count)};
    if (!bf_ok(fit->job->error))
        return false;
    double total = 0;
    for (int64_t m = 0; m < blend->count; m++)
        total += blend->weights[m];
    for (int64_t m = 0; m < blend->count; m++) {
        sum.members[m] = blend->members[m]->model->core;
        sum.shares[m] = blend->weights[m] / total;
    }
    if (bf_core_as_sum(&fit->model->pool, &fit->model->core, &sum))
        report_training(fit, blend);
    return bf_ok(fit->job->error);
}
