/* The cells that the library finds far from all others, as places in the user's file. */
#include "cli/commands.h"

enum { LISTED = 100, LIST_WIDTH = 70 };

static int by_place(const void *left, const void *right)
{
    const wild_value *a = left, *b = right;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->column > b->column) - (a->column < b->column);
}

static GArray *wild_values(const dataset *set, const bendfit_model *model)
{
    bendfit_matrix found = bendfit_wild_cells(model);
    GArray *values = g_array_new(FALSE, FALSE, sizeof(wild_value));
    int lags = set->plan->lags;
    for (int64_t c = 0; c < found.rows; c++) {
        wild_value v = {(int64_t)cell_at(&found, c, 0), (int64_t)cell_at(&found, c, 1),
                        cell_at(&found, c, 2)};
        if (lags)
            v = (wild_value){set->series.ends[v.place] - lags + v.column, lags, v.value};
        g_array_append_val(values, v);
    }
    g_array_sort(values, by_place);
    wild_value *all = (void *)values->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < values->len; i++) /* a value of a series is in many windows */
        if (kept == 0 || by_place(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    return g_array_set_size(values, kept);
}

static int64_t line_of(const dataset *set, const wild_value *v)
{
    return line_of_row(&set->rows.lines, set->plan->lags ? set->series.rows[v->place] : v->place);
}

static const char *column_of(const dataset *set, const wild_value *v)
{
    int64_t inputs = set->data.x.columns;
    return v->column < inputs ? set->data.input_names[v->column]
                              : set->data.output_names[v->column - inputs];
}

/* With digits enough for --missing to match it. */
static char *exact_text(double value)
{
    g_autofree char *brief = g_strdup_printf("%.15g", value);
    return g_strdup_printf("%.*g", g_ascii_strtod(brief, NULL) == value ? 15 : 17, value);
}

char *describe_wild_value(const dataset *set, const wild_value *v)
{
    g_autofree char *name = short_name(column_of(set, v)), *value = exact_text(v->value);
    return g_strdup_printf("%s %" PRId64 " (%s = %s)", set->table->array.data ? "row" : "line",
                           line_of(set, v), name, value);
}

void say_wild_values(const arguments *args, const dataset *set, const bendfit_model *model)
{
    g_autoptr(GArray) values = wild_values(set, model);
    if (values->len == 0)
        return;
    g_autoptr(GPtrArray) places = new_list();
    for (unsigned i = 0; i < MIN(values->len, LISTED); i++)
        g_ptr_array_add(places, describe_wild_value(set, &g_array_index(values, wild_value, i)));
    g_ptr_array_set_size(places, (int)values->len); /* the rest are only counted */
    g_autofree char *list = list_briefly(places, args->verbose ? VERBOSE_WIDTH : LIST_WIDTH);
    g_autofree char *first = exact_text(g_array_index(values, wild_value, 0).value);
    double aside = bendfit_report_number(model, "rows_set_aside");
    if (aside > 0)
        say(args, "Set aside %.0f %s%s for %u value%s far from all others: %s.", aside,
            set->plan->lags ? "window" : "row", plural((int64_t)aside), values->len,
            plural(values->len), list);
    else
        say(args, "Used %u value%s far from all others: %s. If wrong, mend %s or add --missing %s.",
            values->len, plural(values->len), list, values->len > 1 ? "them" : "it", first);
}

void put_wild_values(json_t *result, const dataset *set, const bendfit_model *model)
{
    g_autoptr(GArray) values = wild_values(set, model);
    json_t *rows = json_array();
    for (unsigned i = 0; i < MIN(values->len, LISTED); i++) {
        const wild_value *v = &g_array_index(values, wild_value, i);
        json_t *row = add_row(rows);
        put_number(row, "line", (double)line_of(set, v));
        put_text(row, "column", column_of(set, v));
        put_number(row, "value", v->value);
    }
    json_object_set_new(result, "wild_values", rows);
}

bendfit_model *look_for_wild_cells(const bendfit_data *data, const plan *p, const char *logarithms)
{
    /* Every fit looks for them, and the cheapest is one unit that is never trained. */
    static const char *const options[][2] = {{"solver", "sgd"},
                                             {"hidden", "1"},
                                             {"epochs", "0"},
                                             {"learning-rate", "1"},
                                             {"threads", "1"}};
    g_autoptr(bendfit_context) context = new_context();
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        check(context, bendfit_set(context, options[i][0], options[i][1]));
    check(context, bendfit_set(context, "log", logarithms));
    check(context, bendfit_set(context, "loss", data->class_names ? "cross-entropy" : NULL));
    describe_inputs(context, p);
    bendfit_model *model = NULL;
    bendfit_fit(context, data, &model);
    return model;
}

void set_wild_rows_aside(dataset *set, const bendfit_model *model)
{
    if (!(bendfit_report_number(model, "rows_set_aside") > 0))
        return;
    g_autofree char *logarithms = logarithm_names(set->plan);
    /* A model that was loaded knows only how many there were. */
    g_autoptr(bendfit_model) look = bendfit_wild_cells(model).rows
                                        ? NULL
                                        : look_for_wild_cells(&set->data, set->plan, logarithms);
    bendfit_matrix found = bendfit_wild_cells(look ? look : model);
    for (int64_t c = 0; c < found.rows; c++)
        dataset_set_aside(set, (int64_t)cell_at(&found, c, 0));
}
