#include "model/blank_spread.h"

#include "base/matrix.h"
#include "model/predict.h"

/* A category's blank is NaN, or all zeros if its first value is the empty one. */
static bool category_is_blank(const bendfit_category *category, const bendfit_matrix *x, int64_t i)
{
    bool zeros = *category->values[0] == '\0';
    for (int64_t j = category->first; j < bf_category_end(category); j++) {
        if (isnan(bf_at(x, i, j)))
            return true;
        zeros &= bf_at(x, i, j) == 0;
    }
    return zeros;
}

/* Returns whether the row has any. */
static bool find_blanks(const bf_columns *columns, const bendfit_matrix *x, int64_t i, bool *blank)
{
    bool any = false;
    for (int64_t j = 0; j < x->columns; j++) {
        const bendfit_category *category = columns->each[j].category;
        if (!category)
            blank[j] = isnan(bf_at(x, i, j));
        else
            blank[j] = j > category->first ? blank[j - 1] : category_is_blank(category, x, i);
        any |= blank[j];
    }
    return any;
}

/* The trials are the row with each draw, and last with the fills. */
static void add_variances(const bf_job *job, const bendfit_model *model,
                          const bendfit_matrix *trials, double *variances)
{
    bf_local_pool pool = {.error = job->error};
    bf_samples scaled = bf_samples_new(&pool, trials->rows, model->inputs, 0, false);
    if (!bf_ok(job->error))
        return;
    bf_scale_inputs(job->kernels, &model->columns, *trials, false, scaled.values, scaled.pitch);
    bf_rows rows = {.samples = &scaled, .count = trials->rows};
    const double *f = bf_predict_rows(job, &pool, model, &rows).values;
    for (int64_t at = 0; at < BF_DRAWS * model->outputs && bf_ok(job->error); at++) {
        int64_t k = at % model->outputs;
        variances[k] += pow(f[at] - f[BF_DRAWS * model->outputs + k], 2) / BF_DRAWS;
    }
}

void bf_blank_variances(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                        double *variances)
{
    const bf_blanks *blanks = &model->columns.blanks;
    bf_zero(variances, x->rows * model->outputs);
    if (!blanks->fills)
        return;
    bf_local_pool pool = {.error = job->error};
    int64_t inputs = x->columns;
    bool *blank = bf_allocate(&pool, inputs, sizeof *blank);
    double *values = bf_doubles(&pool, (BF_DRAWS + 1) * inputs);
    bendfit_matrix trials = bendfit_rows(values, BF_DRAWS + 1, inputs);
    for (int64_t i = 0; i < x->rows && bf_ok(job->error); i++) {
        if (!find_blanks(&model->columns, x, i, blank))
            continue;
        for (int64_t d = 0; d <= BF_DRAWS; d++) {
            const double *drawn = d < BF_DRAWS ? blanks->draws + d * inputs : blanks->fills;
            for (int64_t j = 0; j < inputs; j++)
                values[d * inputs + j] = blank[j] ? drawn[j] : bf_at(x, i, j);
        }
        add_variances(job, model, &trials, variances + i * model->outputs);
    }
}
