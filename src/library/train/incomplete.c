#include "train/incomplete.h"

#include "base/matrix.h"
#include "model/classes.h"
#include "model/complete.h"
#include "train/stand_ins.h"

static bf_categories categories_for(const bf_source *source)
{
    return source->start && source->start->columns.categories.count > 0
               ? source->start->columns.categories
               : source->options->categories;
}

/* The user's inputs under their names, and the markers after them. */
static const char *const *names_with_markers(const bf_source *source, const bf_blanks *blanks)
{
    const bendfit_data *data = source->data;
    int64_t inputs = data->x.columns;
    const char **names =
        (const char **)bf_allocate(source->pool, inputs + blanks->markers, sizeof *names);
    for (int64_t j = 0; names && j < inputs; j++)
        names[j] = data->input_names ? data->input_names[j]
                                     : bf_print(source->pool, "x%lld", (long long)j + 1);
    for (int64_t m = 0; names && m < blanks->markers; m++)
        if (names[blanks->marked[m]])
            names[inputs + m] = bf_print(source->pool, "%s is blank", names[blanks->marked[m]]);
    return names;
}

bendfit_model *bf_model_with_markers(bf_source *source)
{
    bendfit_data *data = bf_allocate(source->pool, 1, sizeof *data);
    if (!data)
        return NULL;
    bool drop = bf_incomplete(source->options) == BF_DROP;
    *data = drop ? bf_without_blanks(source->pool, source->data, true) : *source->data;
    source->data = data;
    bf_blanks blanks = {0};
    if (source->start)
        blanks = source->start->columns.blanks;
    else if (bf_incomplete(source->options) == BF_FILL)
        bf_choose_markers(source->pool, data, categories_for(source), &blanks);
    bendfit_data widened = *data; /* only its names, its sizes and its targets are read */
    widened.x.columns += blanks.markers;
    widened.input_names = blanks.markers ? names_with_markers(source, &blanks) : data->input_names;
    bendfit_model *model =
        bf_model_for(source->job, &widened, bf_chosen_loss(source->options), source->start);
    int64_t *marked = model ? bf_allocate(&model->pool, blanks.markers, sizeof *marked) : NULL;
    for (int64_t m = 0; marked && m < blanks.markers; m++)
        marked[m] = blanks.marked[m];
    if (marked)
        model->columns.blanks = (bf_blanks){.markers = blanks.markers, .marked = marked};
    return model;
}

static bool find_fills(const bf_source *source, bendfit_model *model)
{
    bf_pool *pool = &model->pool;
    bf_columns *columns = &model->columns;
    int64_t inputs = source->data->x.columns;
    bool fill = bf_incomplete(source->options) == BF_FILL;
    if (source->start && source->start->columns.blanks.fills) {
        const bf_blanks *old = &source->start->columns.blanks;
        columns->blanks.fills = bf_copy_doubles(pool, old->fills, inputs);
        columns->blanks.draws = bf_copy_doubles(pool, old->draws, BF_DRAWS * inputs);
    } else if (source->job->processes && fill) {
        bf_fail(pool->error, BENDFIT_ERROR_OPTION,
                "option \"incomplete\" cannot be \"fill\" over processes, since a median needs all "
                "rows in one place; use \"drop\"");
    } else if (!source->job->processes && (fill || columns->categories.count > 0)) {
        bf_learn_fills(pool, source->data, columns);
    }
    return bf_ok(pool->error);
}

/* None is known by a marker, or in a row with a blank. */
static const bendfit_derivatives *
complete_derivatives(const bf_source *source, const bendfit_model *model, const bendfit_matrix *x)
{
    const bendfit_derivatives *given = source->derivatives;
    int64_t inputs = model->inputs, width = model->outputs * inputs;
    bendfit_derivatives *complete = bf_allocate(source->pool, 1, sizeof *complete);
    const char **names = (const char **)bf_allocate(source->pool, width, sizeof *names);
    double *values = bf_doubles(source->pool, x->rows * width);
    if (!bf_ok(source->job->error))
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

bool bf_complete_source(bf_source *source, bendfit_model *model)
{
    bf_columns *columns = &model->columns;
    bendfit_matrix given = source->data->x;
    bendfit_data *data = bf_allocate(source->pool, 1, sizeof *data);
    columns->categories =
        bf_copy_categories(&model->pool, categories_for(source), BENDFIT_ERROR_ARGUMENT);
    if (!data || !bf_attach_categories(source->job->error, columns->categories, columns->each,
                                       given.columns, BENDFIT_ERROR_ARGUMENT))
        return false;
    if (!find_fills(source, model))
        return false;
    bool fill = bf_incomplete(source->options) == BF_FILL;
    *data = bf_completed(source->pool, columns, source->data, fill);
    source->data = data;
    if (source->derivatives && data->x.data != given.data)
        source->derivatives = complete_derivatives(source, model, &given);
    return bf_ok(source->job->error);
}
