#include "train/focus.h"

#include "model/score.h"

#include <stdlib.h>

enum {
    LEAST_ROWS = 256,
    FIRST_RESIDUALS = 3,   /* for each parameter; the stages add as many again */
    STAGES = 7,            /* the last is twice as long as the others */
    MOST_SEARCHED = 65536, /* rows, among which the hard ones are sought */
};

typedef struct draw {
    double key;
    uint32_t row;
} draw;

static int by_key(const void *left, const void *right)
{
    const draw *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

/* The largest of weights over exponential variates are a weighted sample (Efraimidis and Spirakis
 * 2006). */
bf_rows bf_add_hard_rows(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                         const bf_rows *all, const bf_rows *chosen, int64_t more, bf_random *random)
{
    const bf_samples *samples = all->samples;
    bf_local_pool scratch = {.error = job->error};
    int64_t searched = bf_min(all->count, bf_max(MOST_SEARCHED, more));
    bool *taken = bf_allocate(&scratch, samples->rows, sizeof *taken);
    uint32_t *open = bf_allocate(&scratch, searched, sizeof *open);
    draw *draws = bf_allocate(&scratch, searched, sizeof *draws);
    uint32_t *index = bf_allocate(pool, chosen->count + more, sizeof *index);
    if (!taken || !open || !draws || !index)
        return *all;
    for (int64_t i = 0; i < chosen->count; i++)
        taken[index[i] = (uint32_t)bf_row_number(chosen, i)] = true;
    bf_rows others = {samples, .index = open};
    for (int64_t i = 0; i < searched; i++) {
        bf_range part = bf_part(all->count, searched, i);
        int64_t at = part.first + (int64_t)(bf_random_uniform(random) * (double)part.count);
        if (!taken[bf_row_number(all, at)])
            open[others.count++] = (uint32_t)bf_row_number(all, at);
    }
    const double *f = model ? bf_predict_rows(job, &scratch, model, &others).values : NULL;
    for (int64_t i = 0; i < others.count; i++) {
        double loss =
            f ? bf_row_loss(model->link.loss, samples, bf_row(&others, i), f + i * samples->outputs)
              : 1;
        draws[i] = (draw){fmin(loss, BF_LARGEST) / -log(bf_random_uniform(random)), open[i]};
    }
    qsort(draws, (size_t)others.count, sizeof *draws, by_key);
    more = bf_min(more, others.count);
    for (int64_t i = 0; i < more; i++)
        index[chosen->count + i] = draws[i].row;
    return bf_rows_of(job, samples, index, chosen->count + more);
}

static int64_t first_rows(const bf_recipe *recipe, const bf_samples *samples)
{
    double residuals = FIRST_RESIDUALS * (double)bf_network_by(recipe, samples).parameters;
    return bf_max(LEAST_ROWS, (int64_t)(residuals / bf_residuals_in_row(recipe, samples)));
}

double bf_focused_rows(const bf_recipe *recipe, const bf_samples *samples, double rows)
{
    return fmin(rows, 2 * (double)first_rows(recipe, samples));
}

bf_outcome bf_train_focused(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                            const bf_rows *all, const bf_rows *validation, bf_rows *chosen)
{
    int64_t first = first_rows(recipe, all->samples);
    if (all->count <= 2 * first || recipe->epochs <= STAGES) {
        *chosen = *all;
        return bf_train(job, model, recipe, all, validation);
    }
    bf_random random = bf_random_stream(recipe->seed, BF_FOR_FOCUS, recipe->member, chosen->count);
    bf_outcome outcome = {.stop = BF_STOP_EPOCHS};
    for (int stage = 0; stage < STAGES && outcome.stop >= BF_STOP_EPOCHS && bf_ok(job->error);
         stage++) {
        *chosen = bf_add_hard_rows(job, &model->pool, chosen->count ? model : NULL, all, chosen,
                                   chosen->count ? first / (STAGES - 1) : first, &random);
        bf_range epochs = bf_part(recipe->epochs, STAGES + 1, stage);
        bf_recipe own = *recipe;
        own.epochs = stage + 1 < STAGES ? epochs.count : recipe->epochs - epochs.first;
        bf_job part = bf_job_between(job, (double)epochs.first / (double)recipe->epochs,
                                     (double)(epochs.first + own.epochs) / (double)recipe->epochs);
        outcome = bf_train(&part, model, &own, chosen, validation);
    }
    return outcome;
}
