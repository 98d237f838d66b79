#include "table/dataset.h"

#include "table/categories.h"
#include "table/classes.h"
#include "table/identifier.h"
#include "terminal/message.h"
#include "terminal/words.h"

#include <math.h>

/* Text with more values than this is free text, unless each value is also common. */
enum { FEW_CATEGORIES = 50, COMMON = 20 };
enum { LIST_WIDTH = 60 };

void dataset_free(dataset *d)
{
    g_strfreev((char **)d->data.input_names);
    g_ptr_array_unref(d->rows.memory);
    table_free(d->table);
    plan_release(d->plan);
    g_free(d);
}

/* Uses a mapped array as it lies, if the inputs and the targets are runs of usable columns. */
static bool borrow_array(dataset *d, const plan *p)
{
    const npy_array *array = &d->table->array;
    const double *data = npy_holds_doubles(array) ? (const void *)array->data : NULL;
    int inputs = plan_count(p, INPUT), outputs = plan_count(p, TARGET);
    if (!data || p->lags || !inputs || d->table->dialect.missing ||
        inputs + outputs != (int)p->fields->len)
        return false;
    for (int i = 0; i < inputs + outputs; i++) {
        const field *f = field_at(p, i);
        if (f->words || f->logarithm ||
            (i > 0 && i != inputs && f->index != field_at(p, i - 1)->index + 1))
            return false;
    }
    for (int64_t i = 0; i < array->rows * array->columns; i++)
        if (!(fabs(data[i]) <= 1e150))
            return false;
    d->rows.count = d->table->rows_read = array->rows;
    d->data.x = d->data.y =
        (bendfit_matrix){data, array->rows, inputs, array->row_stride, array->column_stride};
    d->data.x.data += field_at(p, 0)->index * array->column_stride;
    d->data.y.data += field_at(p, inputs)->index * array->column_stride;
    d->data.y.columns = outputs;
    return true;
}

/* Whether the field is free text or sparse notes, which are left out. */
static bool is_free_text(const dataset *d, plan *p, const field *f, GError **error)
{
    int64_t words = f->optional ? f->words->len : 0, rows = d->rows.count - f->missing;
    bool blanks_teach = p->incomplete == FILL && words > 0 && words * LEAST_CATEGORY_ROWS <= rows;
    if (f->optional && f->missing > rows && !blanks_teach) {
        plan_leave_out(p, f->name, "mostly empty");
        return true;
    }
    if (words <= MIN((rows + 1) / 2, MIN(MAX_CATEGORIES, MAX(FEW_CATEGORIES, rows / COMMON))) &&
        (words > 0 || !f->optional))
        return false;
    const char *with_unit = d->table->dialect.columns[f->index].with_unit;
    if (with_unit)
        fail(error,
             "%s: the column \"%s\" holds numbers with a sign or a unit, such as \"%s\"; save them "
             "as plain numbers, or leave the column out with --ignore",
             d->table->name, f->name, with_unit);
    plan_leave_out(p, f->name, "free text");
    return true;
}

/* For each field, whether it is left out. Identifiers stay if there is no other input. */
static bool *find_useless(const dataset *d, plan *p, GError **error)
{
    unsigned width = p->fields->len;
    bool *useless = g_new0(bool, width), informed = false;
    for (unsigned i = 0; i < width; i++) {
        field *f = field_at(p, i);
        f->may_identify =
            f->may_identify && values_identify(d->rows.values + i, d->rows.count, width);
        useless[i] = is_free_text(d, p, f, error);
        informed |= f->role == INPUT && !useless[i] && !f->may_identify;
    }
    for (unsigned i = 0, named = 0; i < width; i++) {
        field *f = field_at(p, i);
        if (informed && f->may_identify) {
            useless[i] = true;
            plan_leave_out(p, f->name, "identifies rows");
            /* It goes first, since a short list must show the column that looks like an input. */
            g_ptr_array_insert(p->left_out, (int)named++,
                               g_ptr_array_steal_index(p->left_out, p->left_out->len - 1));
        }
        f->may_identify = false;
    }
    return useless;
}

static void remove_fields(plan *p, const bool *useless, double *values, int64_t rows)
{
    unsigned width = p->fields->len;
    for (unsigned i = width; i-- > 0;)
        if (useless[i])
            g_ptr_array_remove_index(p->fields, i);
    for (int64_t at = 0, kept = 0; p->fields->len < width && at < rows * width; at++)
        if (!useless[at % width])
            values[kept++] = values[at];
}

static bool all_are_whole(const plan *p)
{
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->missing + field_at(p, i)->unseen > 0)
            return false;
    return true;
}

/* Returns how many rows are left. */
static int64_t remove_unusable_rows(dataset *d, const plan *p, double *values)
{
    int64_t width = p->fields->len, kept = 0;
    if (all_are_whole(p))
        return d->rows.count;
    for (int64_t row = 0, line = 0; row < d->rows.count; row++) {
        line = line_after(&d->rows.lines, line);
        if (plan_judge_row(p, values + row * width) == UNUSABLE)
            lines_remove(&d->rows.lines, line);
        else
            memmove(values + kept++ * width, values + row * width, width * sizeof *values);
    }
    return kept;
}

/* "North" beside "north" is more often a slip than a category of its own. */
static void check_spelling(const dataset *d, const field *f, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned w = 0; w < f->words->len; w++) {
        char *plain = fold_name(f->words->pdata[w]);
        if (g_str_has_suffix(plain, "."))
            plain[strlen(plain) - 1] = '\0';
        const char *twin = g_hash_table_lookup(seen, plain);
        if (twin)
            fail(error,
                 "%s, column %d (%s): \"%s\" and \"%s\" may be one category or two; spell them "
                 "alike, or keep them apart with --categories",
                 d->table->name, f->index + 1, f->name, twin, (char *)f->words->pdata[w]);
        g_hash_table_insert(seen, plain, f->words->pdata[w]);
    }
}

/* A category with fewer than two values gives the model no input. Returns which fields are such. */
static bool *settle_fields(const dataset *d, plan *p, double *values, int64_t rows, GError **error)
{
    bool *useless = g_new0(bool, p->fields->len);
    for (unsigned i = 0; i < p->fields->len; i++) {
        field *f = field_at(p, i);
        bool new_classes = f->role == TARGET && f->open;
        if (f->optional || (new_classes && !f->literal))
            check_spelling(d, f, error);
        if (!f->words || !f->open || f->index < 0)
            continue;
        settle_words(f, values + i, rows, p->fields->len,
                     f->role == INPUT && p->incomplete == FILL);
        if (new_classes)
            check_classes(d->table, f, rows, error);
        useless[i] = f->role == INPUT && f->words->len < 2;
        if (useless[i])
            plan_leave_out(p, f->name, f->unseen > 0 ? "rare values" : "one value");
    }
    return useless;
}

static void take_extras(dataset *d, const plan *p, const double *values, GError **error)
{
    int64_t rows = d->data.x.rows, width = p->fields->len;
    int weight = plan_find(p, WEIGHT), group = plan_find(p, GROUP);
    bool weighted = weight >= 0 && field_at(p, weight)->index >= 0;
    bool grouped = group >= 0 && field_at(p, group)->index >= 0;
    double *weights =
        weighted ? rows_allocate(&d->rows, (double)rows, sizeof *weights, error) : NULL;
    int64_t *groups = grouped ? rows_allocate(&d->rows, (double)rows, sizeof *groups, error) : NULL;
    for (int64_t i = 0; weights && i < rows; i++)
        weights[i] = values[i * width + weight];
    for (int64_t i = 0; groups && i < rows; i++)
        groups[i] = (int64_t)values[i * width + group];
    d->data.weights = weights;
    d->data.groups = groups;
}

static bool build_matrices(dataset *d, plan *p, double *values, GError **error)
{
    g_autofree bool *useless = find_useless(d, p, error);
    remove_fields(p, useless, values, d->rows.count);
    int64_t rows = remove_unusable_rows(d, p, values);
    if (rows == 0) {
        g_autofree char *counts = plan_describe_missing(p, LIST_WIDTH);
        g_autofree char *unseen = plan_describe_unseen(p, LIST_WIDTH);
        return fail(error,
                    "%s: every row has a missing cell or a new category (%s); leave columns out "
                    "with --ignore%s",
                    d->table->name, *counts ? counts : unseen,
                    p->incomplete == FILL ? "" : ", or fit with --incomplete fill");
    }
    g_autofree bool *constant = settle_fields(d, p, values, rows, error);
    remove_fields(p, constant, values, rows);
    int64_t width = p->fields->len, inputs = plan_count(p, INPUT);
    for (int64_t i = all_are_whole(p) ? rows : 0; i < rows; i++)
        d->filled += plan_judge_row(p, values + i * width) == FILLED;
    bool categories = false;
    for (int64_t i = 0; i < inputs; i++)
        categories |= field_at(p, i)->words != NULL;
    g_auto(GStrv) names = plan_input_names(p);
    int64_t columns = g_strv_length(names);
    g_autofree char *left_out = list_briefly(p->left_out, LIST_WIDTH);
    if (columns == 0)
        return fail(
            error,
            "%s has no column to use as an input%s%s; for a time series use --lags, and for "
            "a file that was split wrongly --separator",
            d->table->name, p->left_out->len ? " after leaving out " : "", left_out);
    d->data.x = (bendfit_matrix){values, rows, inputs, width, 1};
    d->data.y = (bendfit_matrix){values + inputs, rows, plan_count(p, TARGET), width, 1};
    double *expanded = categories ? rows_allocate(&d->rows, (double)rows * (double)columns,
                                                  sizeof *expanded, error)
                                  : NULL;
    for (int64_t i = 0; expanded && i < rows; i++)
        plan_expand(p, values + i * width, expanded + i * columns);
    if (expanded)
        d->data.x = bendfit_rows(expanded, rows, columns);
    take_extras(d, p, values, error);
    if (plan_count(p, DERIVATIVE) > 0 && !*error)
        take_derivatives(d, values, names, error);
    return !*error;
}

void dataset_set_aside(dataset *d, int64_t row)
{
    if (!d->weights) {
        const double *given = d->data.weights;
        d->data.weights = d->weights =
            rows_allocate(&d->rows, (double)d->data.x.rows, sizeof *d->weights, &fatal);
        for (int64_t i = 0; i < d->data.x.rows; i++)
            d->weights[i] = given ? given[i] : 1;
    }
    d->weights[row] = 0;
}

static const char **list_classes(dataset *d, const field *f, GError **error)
{
    const char **names = rows_allocate(&d->rows, f->words->len + 1, sizeof *names, error);
    for (unsigned w = 0; names && w <= f->words->len; w++)
        names[w] = w < f->words->len ? f->words->pdata[w] : NULL;
    return names;
}

dataset *dataset_load(table *t, plan *p, GError **error)
{
    g_autoptr(dataset) d = g_new0(dataset, 1);
    d->table = t;
    d->plan = g_rc_box_acquire(p);
    d->rows = (row_store){.name = t->name, .memory = g_ptr_array_new_with_free_func(g_free)};
    if (!borrow_array(d, p)) {
        if (!read_values(&d->rows, t, p, error) ||
            !check_end_rows(&d->rows, &t->dialect, p, error) ||
            !(p->lags ? series_build(&d->series, &d->data, &d->rows, p, error)
                      : build_matrices(d, p, d->rows.values, error)))
            return NULL;
    }
    int outputs = plan_count(p, TARGET);
    const char **names = rows_allocate(&d->rows, outputs, sizeof *names, error);
    for (int k = 0; names && k < outputs; k++)
        names[k] = field_at(p, plan_find(p, TARGET) + k)->name;
    d->data.output_names = names;
    if (plan_classes(p))
        d->data.class_names = list_classes(d, plan_classes(p), error);
    d->data.input_names = (const char *const *)plan_input_names(p);
    return *error ? NULL : g_steal_pointer(&d);
}
