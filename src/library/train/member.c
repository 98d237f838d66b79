#include "train/member.h"

#include "model/network_family.h"
#include "train/focus.h"
#include "train/linear_descent.h"

static bf_samples smoothed(bf_pool *pool, const bf_samples *samples, double part)
{
    bf_samples soft = bf_samples_like(pool, samples, samples->outputs);
    for (int64_t i = 0; soft.values && i < soft.rows; i++)
        for (int64_t j = soft.inputs; j < soft.inputs + soft.outputs; j++)
            *bf_cell(&soft, i, j) =
                (1 - part) * *bf_cell(samples, i, j) + part / (double)soft.outputs;
    return soft;
}

void bf_sharpen_member(const bf_member *member, double factor)
{
    const bf_network *network = bf_network_of(&member->model->core);
    const bf_layer *last = &network->layers[network->depth];
    for (int64_t at = last->weights; at < last->biases + last->units; at++)
        member->model->core.theta[at] *= factor;
    for (int64_t at = 0; member->predictions && at < member->split->held_out.count * last->units;
         at++)
        member->predictions[at] *= factor;
}

/* With components it learns their scores, and their mixing is then folded into its last layer. */
static bf_outcome train_network(const bf_job *job, bf_member *m)
{
    const bf_samples *all = m->split->train.samples, *samples = bf_trained_samples(all);
    bf_rows train = bf_same_rows(samples, m->split->train),
            held_out = bf_same_rows(samples, m->split->held_out);
    bf_local_pool pool = {.error = job->error};
    bf_samples soft =
        m->recipe.smoothing > 0 ? smoothed(&pool, samples, m->recipe.smoothing) : (bf_samples){0};
    if (soft.values)
        train.samples = held_out.samples = &soft;
    const bf_rows *validation = m->early_stop ? &held_out : NULL;
    bendfit_model *network = m->trained =
        samples == all ? m->model
                       : bf_model_new(job->error, samples->inputs, samples->outputs, NULL, NULL);
    bf_outcome outcome = {0};
    m->rows = !m->recipe.focused ? train : m->earlier ? m->earlier->rows : (bf_rows){0};
    if (network &&
        bf_begin_network(job, network, &m->recipe, m->earlier ? m->earlier->trained : NULL, &train))
        outcome = m->recipe.focused
                      ? bf_train_focused(job, network, &m->recipe, &train, validation, &m->rows)
                      : bf_train(job, network, &m->recipe, &train, validation);
    if (m->model && m->recipe.sharpness > 0 && bf_ok(job->error))
        bf_sharpen_member(m, m->recipe.sharpness);
    if (!network || network == m->model)
        return outcome;
    if (bf_ok(job->error))
        bf_mix_core(&m->model->pool, &network->core, all->components->mixing, all->outputs,
                    &m->model->core);
    bf_pool_absorb(&m->model->pool, &network->pool);
    return outcome;
}

static double network_work(const bf_recipe *recipe, const bf_samples *samples, double rows)
{
    return bf_recipe_work(recipe, samples,
                          recipe->focused ? bf_focused_rows(recipe, samples, rows) : rows);
}

static bf_outcome train_linear(const bf_job *job, bf_member *m)
{
    if (m->model->link.loss == &bf_squared_loss)
        bf_solve_linear(job, m->model, &m->split->train, m->recipe.settings.l2);
    else
        bf_descend_roughly(job, m->model, &m->split->train, m->recipe.settings.l2);
    return (bf_outcome){.stop = BF_STOP_CONVERGED};
}

const bf_trainer bf_network_trainer = {train_network, network_work};
const bf_trainer bf_linear_trainer = {train_linear, NULL};

bf_member bf_new_member(const bf_fit *fit, const bf_trainer *trainer, const bf_recipe *recipe,
                        const bf_split *split, int64_t number)
{
    bool asked = fit->split.held_out.total > 0 || recipe->patience > 0;
    bf_member member = {trainer, *recipe, split, .early_stop = asked && split->held_out.total > 0};
    member.recipe.member = number;
    member.recipe.alone = false;
    return member;
}

bool bf_finished(const bf_member *member)
{
    return member->model && member->outcome.stop >= BF_STOP_EPOCHS;
}

bf_score bf_score_member(const bf_fit *fit, const bf_member *member)
{
    if (!member->model)
        return (bf_score){INFINITY, INFINITY, NAN};
    return bf_score_predictions(fit->job, &fit->model->link,
                                &(bf_predictions){member->split->held_out, member->predictions});
}

typedef struct team {
    const bf_fit *fit;
    bf_member *members;
} team;

static void train_member(const bf_job *job, void *argument, int64_t index)
{
    const team *t = argument;
    bf_member *member = &t->members[index];
    if (index > 0 && bf_stopped(job) && member->trainer->work)
        return;
    bf_job own = *job;
    own.error = &member->error;
    bendfit_model *model = member->model = bf_model_like(own.error, t->fit->model);
    if (model)
        member->outcome = member->trainer->train(&own, member);
    if (model && member->split->held_out.count > 0)
        member->predictions =
            bf_predict_rows(&own, &model->pool, model, &member->split->held_out).values;
    if (!bf_ok(&member->error))
        bf_free_members(member, 1);
    if (member->error.status != BENDFIT_ERROR_DIVERGED || job->processes)
        bf_error_adopt(job->error, &member->error);
}

bool bf_train_members(const bf_fit *fit, bf_member *members, int64_t count)
{
    bf_job_each(fit->job, count, train_member, &(team){fit, members});
    return bf_ok(fit->job->error);
}

void bf_free_members(bf_member *members, int64_t count)
{
    for (int64_t i = 0; members && i < count; i++) {
        bendfit_model_free(members[i].model);
        members[i].model = NULL;
    }
}
