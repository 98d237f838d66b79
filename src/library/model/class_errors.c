/* How well a model of classes does on the user's data. */
#include "model/classes.h"
#include "model/score.h"

#include <stdlib.h>

typedef struct ranked {
    double odds;       /* of the second class */
    double weights[2]; /* the row's, under its own class */
} ranked;

static int by_odds(const void *left, const void *right)
{
    double a = ((const ranked *)left)->odds, b = ((const ranked *)right)->odds;
    return (a > b) - (a < b);
}

/* The chance that a row of the second class ranks above one of the first. A tie counts half. */
static double area_under_curve(ranked *rows, int64_t count)
{
    qsort(rows, (size_t)count, sizeof *rows, by_odds);
    double area = 0, below[2] = {0};
    for (int64_t i = 0; i < count;) {
        double tied[2] = {0};
        const ranked *first = &rows[i];
        for (; i < count && by_odds(first, &rows[i]) == 0; i++) {
            tied[0] += rows[i].weights[0];
            tied[1] += rows[i].weights[1];
        }
        area += tied[1] * (below[0] + tied[0] / 2);
        below[0] += tied[0];
        below[1] += tied[1];
    }
    return below[0] > 0 && below[1] > 0 ? fmin(1, area / (below[0] * below[1])) : NAN;
}

bool bf_evaluate_classes(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                         bendfit_class_errors *errors)
{
    bf_local_pool pool = {.error = job->error};
    int64_t rows = data->x.rows, count = model->outputs;
    const int *classes = bf_match_classes(&pool, model, data);
    bendfit_buffer all = bendfit_into(bf_doubles(&pool, rows * count), rows, count);
    ranked *ranks = count == 2 ? bf_allocate(&pool, rows, sizeof *ranks) : NULL;
    double total = 0;
    *errors = (bendfit_class_errors){.auc = NAN};
    if (classes && bf_ok(job->error) && bf_check_scored(&pool, model, data, &total))
        bf_predict(job, model, &data->x, &all, NULL);
    if (!classes || !bf_ok(job->error))
        return false;
    for (int64_t i = 0; i < rows; i++) {
        const double *p = all.data + i * count;
        double weight = data->weights ? data->weights[i] : 1;
        errors->log_loss -= weight * log(p[classes[i]]);
        errors->accuracy += weight * (bf_likeliest(p, count) == classes[i]);
        if (ranks) {
            ranks[i].odds = p[1] / p[0];
            ranks[i].weights[classes[i]] = weight / (total / (double)rows);
        }
    }
    errors->log_loss /= total;
    errors->accuracy /= total;
    if (ranks)
        errors->auc = area_under_curve(ranks, rows);
    return true;
}
