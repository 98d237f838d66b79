#include "train/incomplete.h"

#include "base/matrix.h"
#include "model/complete.h"
#include "train/stand_ins.h"

static bf_categories categories_for(const bf_fit *fit)
{
    return fit->start && fit->start->columns.categories.count > 0 ? fit->start->columns.categories
                                                                  : fit->options->categories;
}

/* The user's inputs under their names, and the markers after them. */
static const char *const *names_with_markers(const bf_fit *fit, const bf_blanks *blanks)
{
    const bendfit_data *data = fit->data;
    int64_t inputs = data->x.columns;
    const char **names =
        (const char **)bf_allocate(fit->pool, inputs + blanks->markers, sizeof *names);
    for (int64_t j = 0; names && j < inputs; j++)
        names[j] = data->input_names ? data->input_names[j]
                                     : bf_print(fit->pool, "x%lld", (long long)j + 1);
    for (int64_t m = 0; names && m < blanks->markers; m++)
        if (names[blanks->marked[m]])
            names[inputs + m] = bf_print(fit->pool, "%s is blank", names[blanks->marked[m]]);
    return names;
}

bendfit_model *bf_model_with_markers(const bf_fit *fit)
{
    const bendfit_data *data = fit->data;
    bf_blanks blanks = {0};
    if (fit->start)
        blanks = fit->start->columns.blanks;
    else if (bf_incomplete(fit->options) == BF_FILL)
        bf_choose_markers(fit->pool, data, categories_for(fit), &blanks);
    bendfit_model *model = bf_model_new(
        fit->job->error, data->x.columns + blanks.markers, data->y.columns,
        blanks.markers ? names_with_markers(fit, &blanks) : data->input_names, data->output_names);
    int64_t *marked = model ? bf_allocate(&model->pool, blanks.markers, sizeof *marked) : NULL;
    for (int64_t m = 0; marked && m < blanks.markers; m++)
        marked[m] = blanks.marked[m];
    if (marked)
        model->columns.blanks = (bf_blanks){.markers = blanks.markers, .marked = marked};
    return model;
}

static bool find_fills(const bf_fit *fit)
{
    bf_pool *pool = &fit->model->pool;
    bf_columns *columns = &fit->model->columns;
    int64_t inputs = fit->data->x.columns;
    bool fill = bf_incomplete(fit->options) == BF_FILL;
    if (fit->start && fit->start->columns.blanks.fills) {
        const bf_blanks *old = &fit->start->columns.blanks;
        columns->blanks.fills = bf_copy_doubles(pool, old->fills, inputs);
        columns->blanks.draws = bf_copy_doubles(pool, old->draws, BF_DRAWS * inputs);
    } else if (fit->job->processes && fill) {
        bf_fail(pool->error, BENDFIT_ERROR_OPTION,
                "option \"incomplete\" cannot be \"fill\" over processes, since a median needs all "
                "rows in one place; use \"drop\"");
    } else if (!fit->job->processes && (fill || columns->categories.count > 0)) {
        bf_learn_fills(pool, fit->data, columns);
    }
    return bf_ok(pool->error);
}

/* None is known by a marker, or in a row with a blank. */
static const bendfit_derivatives *complete_derivatives(const bf_fit *fit, const bendfit_matrix *x)
{
    const bendfit_derivatives *given = fit->derivatives;
    int64_t inputs = fit->model->inputs, width = fit->model->outputs * inputs;
    bendfit_derivatives *complete = bf_allocate(fit->pool, 1, sizeof *complete);
    const char **names = (const char **)bf_allocate(fit->pool, width, sizeof *names);
    double *values = bf_doubles(fit->pool, x->rows * width);
    if (!bf_ok(fit->job->error))
        return NULL;
    for (int64_t i = 0; i < x->rows; i++) {
        bool blank = bf_has_blank(x, i);
        for (int64_t at = 0; at < width; at++) {
            int64_t from = at / inputs * x->columns + at % inputs;
            bool marker = at % inputs >= x->columns;
            values[i * width + at] = blank || marker ? NAN : bf_at(&given->values, i, from);
            names[at] = given->names && !marker ? given->names[from] : NULL;
        }
    }
    *complete =
        (bendfit_derivatives){.values = bendfit_rows(values, x->rows, width), .names = names};
    return complete;
}

bool bf_complete_fit(bf_fit *fit)
{
    bendfit_model *model = fit->model;
    bf_columns *columns = &model->columns;
    bendfit_matrix given = fit->data->x;
    bendfit_data *data = bf_allocate(fit->pool, 1, sizeof *data);
    columns->categories =
        bf_copy_categories(&model->pool, categories_for(fit), BENDFIT_ERROR_ARGUMENT);
    if (!data || !bf_attach_categories(fit->job->error, columns->categories, columns->each,
                                       given.columns, BENDFIT_ERROR_ARGUMENT))
        return false;
    *data = bf_incomplete(fit->options) == BF_DROP ? bf_without_blanks(fit->pool, fit->data, true)
                                                   : *fit->data;
    fit->data = data;
    if (!bf_ok(fit->job->error) || !find_fills(fit))
        return false;
    *data = bf_completed(fit->pool, columns, data, bf_incomplete(fit->options) == BF_FILL);
    if (fit->derivatives && data->x.data != given.data)
        fit->derivatives = complete_derivatives(fit, &given);
    return bf_ok(fit->job->error);
}
