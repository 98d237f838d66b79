#include "table/dataset.h"

#include "terminal/message.h"

#include <math.h>
#include <unistd.h>

/* Text with more values than this is free text, unless each value is also common. */
enum { FEW_CATEGORIES = 50, COMMON = 20 };

void dataset_free(dataset *d)
{
    g_strfreev((char **)d->data.input_names);
    g_ptr_array_unref(d->memory);
    table_free(d->table);
    g_free(d);
}

static void *try_resize(const dataset *d, void *old, double bytes, GError **error)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    void *block = bytes < memory ? g_try_realloc(old, (size_t)bytes + 1) : NULL;
    if (!block)
        fail(error,
             "%s needs %.0f bytes of memory, which is more than there is to be had of the "
             "machine's %.0f",
             d->table->name, bytes, memory);
    return block;
}

void *dataset_allocate(dataset *d, double count, size_t size, GError **error)
{
    void *block = try_resize(d, NULL, count * (double)size, error);
    g_ptr_array_add(d->memory, block);
    return block;
}

/* Whether the first or the last row has a label, and in every column of numbers the sum of the
 * others, to the few digits that a report might print. */
static bool sums_up(const dataset *d, const plan *p, const double *values, int64_t row)
{
    int64_t width = p->fields->len, matched = 0;
    for (int64_t j = 0; j < width && d->rows_read > 4 && d->table->columns->kind != NUMBERS; j++) {
        if (field_at(p, (unsigned)j)->words || field_at(p, (unsigned)j)->index < 0)
            continue;
        double own = values[row * width + j], sum = -own;
        for (int64_t i = 0; i < d->rows_read; i++)
            sum += values[i * width + j];
        if (!(fabs(sum - own) <= 1e-4 * fabs(own)))
            return false;
        matched += own != 0;
    }
    return matched > 1;
}

static bool first_row_gives_size(const dataset *d, const plan *p, const double *values)
{
    const double size[] = {(double)d->rows_read - 1, 2};
    int matched = 0;
    for (unsigned j = 0; j < p->fields->len && d->table->may_give_size && d->rows_read > 4; j++)
        matched += field_at(p, j)->index >= 0 && values[j] == size[field_at(p, j)->index];
    return matched == d->table->width;
}

/* A large block grows by remapping, so it is never copied and its unused end takes no memory. */
static double *read_values(dataset *d, const plan *p, GError **error)
{
    double *values = NULL;
    int64_t capacity = 0, width = p->fields->len;
    for (; table_next(d->table, error); d->rows_read++) {
        if (d->rows_read == capacity) {
            capacity += capacity / 2 + 16;
            double *larger =
                try_resize(d, values, (double)(capacity * width) * sizeof *values, error);
            if (!larger)
                break;
            values = larger;
        }
        if (!plan_read_row(p, d->table, values + d->rows_read * width, error))
            break;
    }
    g_ptr_array_add(d->memory, values);
    if (d->rows_read == 0)
        fail(error, "%s has no rows", d->table->name);
    bool labelled = d->table->total_line == d->table->last_row_line && d->table->total_line > 0;
    bool last = !*error && (labelled || sums_up(d, p, values, d->rows_read - 1));
    if (last || (!*error && sums_up(d, p, values, 0)))
        fail(error,
             "%s, line %" G_GINT64_FORMAT
             ": the %s row seems to sum up the others; delete it, or begin it with \"# \"",
             d->table->name, last ? d->table->last_row_line : d->table->first_row_line,
             last ? "last" : "first");
    if (!*error && first_row_gives_size(d, p, values))
        fail(error,
             "%s, line %" G_GINT64_FORMAT ": the first row seems to give the table's size; "
             "delete it, or use --header no if it is data",
             d->table->name, d->table->first_row_line);
    return *error ? NULL : values;
}

/* Uses a mapped array as it lies, if the inputs and the targets are runs of usable columns. */
static bool borrow_array(dataset *d, const plan *p)
{
    const npy_array *array = &d->table->array;
    const double *data = array->data ? npy_doubles(array) : NULL;
    int inputs = plan_count(p, INPUT), outputs = plan_count(p, TARGET);
    if (!data || p->lags || !inputs || d->table->missing || inputs + outputs != (int)p->fields->len)
        return false;
    for (int i = 0; i < inputs + outputs; i++) {
        const field *f = field_at(p, (unsigned)i);
        if (f->words || f->logarithm ||
            (i > 0 && i != inputs && f->index != field_at(p, (unsigned)i - 1)->index + 1))
            return false;
    }
    for (int64_t i = 0; i < array->rows * array->columns; i++)
        if (!(fabs(data[i]) <= 1e150))
            return false;
    d->rows_read = d->table->rows_read = array->rows;
    d->data.x = d->data.y =
        (bendfit_matrix){data, array->rows, inputs, array->row_stride, array->column_stride};
    d->data.x.data += field_at(p, 0)->index * array->column_stride;
    d->data.y.data += field_at(p, (unsigned)inputs)->index * array->column_stride;
    d->data.y.columns = outputs;
    return true;
}

/* Whether the field is free text or sparse notes, which are left out. */
static bool is_free_text(const dataset *d, plan *p, const field *f, GError **error)
{
    int64_t words = f->optional ? f->words->len : 0, rows = d->rows_read - f->missing;
    if (f->optional && f->missing > rows) {
        plan_leave_out(p, f->name, "mostly empty");
        return true;
    }
    if (words <= MIN((rows + 1) / 2, MIN(MAX_CATEGORIES, MAX(FEW_CATEGORIES, rows / COMMON))) &&
        (words > 0 || !f->optional))
        return false;
    const char *dressed = d->table->columns[f->index].dressed;
    if (dressed)
        fail(error,
             "%s: the column \"%s\" holds numbers with a sign or a unit, such as \"%s\"; save them "
             "as plain numbers, or leave the column out with --ignore",
             d->table->name, f->name, dressed);
    plan_leave_out(p, f->name, "free text");
    return true;
}

/* Removes free text, and then the rows that miss a value. Returns how many rows are left. */
static int64_t compact(const dataset *d, plan *p, double *values, GError **error)
{
    unsigned width = p->fields->len, kept_width = 0;
    g_autofree unsigned *source = g_new(unsigned, width);
    int64_t missing = 0, kept = 0;
    for (unsigned i = 0; i < width; i++) {
        if (is_free_text(d, p, field_at(p, kept_width), error)) {
            g_ptr_array_remove_index(p->fields, kept_width);
        } else {
            missing += field_at(p, kept_width)->missing;
            source[kept_width++] = i;
        }
    }
    if (missing == 0 && kept_width == width)
        return d->rows_read;
    for (int64_t row = 0; row < d->rows_read; row++) {
        bool whole = true;
        for (unsigned i = 0; i < kept_width; i++)
            whole &= !isnan(values[kept * kept_width + i] = values[row * width + source[i]]);
        kept += whole;
    }
    return kept;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* "North" beside "north" is more often a slip than a category of its own. */
static void check_spelling(const dataset *d, const field *f, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned w = 0; w < f->words->len; w++) {
        char *plain = folded(f->words->pdata[w]);
        if (g_str_has_suffix(plain, "."))
            plain[strlen(plain) - 1] = '\0';
        const char *twin = g_hash_table_lookup(seen, plain);
        if (twin)
            fail(error,
                 "%s, column %d (%s): \"%s\" and \"%s\" may be one category or two; spell them "
                 "alike, or "
                 "keep them apart with --categories",
                 d->table->name, f->index + 1, f->name, twin, (char *)f->words->pdata[w]);
        g_hash_table_insert(seen, plain, f->words->pdata[w]);
    }
}

/* Keeps the words that are still in use, sorted, so that the order of the rows does not matter. */
static void settle_words(field *f, double *column, int64_t rows, int64_t width)
{
    g_autoptr(GPtrArray) old = g_steal_pointer(&f->words);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_autofree int *codes = g_new0(int, old->len + 1);
    for (int64_t i = 0; i < rows; i++)
        if (!codes[(int)column[i * width]]++)
            g_ptr_array_add(used, old->pdata[(int)column[i * width]]);
    g_ptr_array_sort(used, by_text);
    field_use_words(f);
    for (unsigned w = 0; w < used->len; w++)
        field_add_word(f, used->pdata[w]);
    for (unsigned w = 0; w < old->len; w++)
        codes[w] = GPOINTER_TO_INT(g_hash_table_lookup(f->codes, old->pdata[w])) - 1;
    for (int64_t i = 0; i < rows; i++)
        column[i * width] = codes[(int)column[i * width]];
    f->open = f->role != INPUT;
    f->optional = false;
}

static void take_extras(dataset *d, const plan *p, const double *values, GError **error)
{
    int64_t rows = d->data.x.rows, width = p->fields->len;
    int weight = plan_find(p, WEIGHT), group = plan_find(p, GROUP);
    bool weighted = weight >= 0 && field_at(p, (unsigned)weight)->index >= 0;
    bool grouped = group >= 0 && field_at(p, (unsigned)group)->index >= 0;
    double *weights = weighted ? dataset_allocate(d, (double)rows, sizeof *weights, error) : NULL;
    int64_t *groups = grouped ? dataset_allocate(d, (double)rows, sizeof *groups, error) : NULL;
    for (int64_t i = 0; weights && i < rows; i++)
        weights[i] = values[i * width + weight];
    for (int64_t i = 0; groups && i < rows; i++)
        groups[i] = (int64_t)values[i * width + group];
    d->data.weights = weights;
    d->data.groups = groups;
}

static void describe_missing(const plan *p, GString *text)
{
    const char *comma = "";
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->missing > 0) {
            g_string_append_printf(text, "%s%s %" G_GINT64_FORMAT, comma, field_at(p, i)->name,
                                   field_at(p, i)->missing);
            comma = ", ";
        }
}

static bool build_matrices(dataset *d, plan *p, double *values, GError **error)
{
    int64_t rows = compact(d, p, values, error), width = p->fields->len,
            inputs = plan_count(p, INPUT);
    d->rows_dropped = d->rows_read - rows;
    if (rows == 0) {
        g_autoptr(GString) counts = g_string_new(NULL);
        describe_missing(p, counts);
        return fail(error, "%s: every row has a missing cell (%s); leave columns out with --ignore",
                    d->table->name, counts->str);
    }
    bool categories = false;
    for (unsigned i = 0; i < width; i++) {
        field *f = field_at(p, i);
        if (f->optional)
            check_spelling(d, f, error);
        if (f->words && f->open && f->index >= 0)
            settle_words(f, values + i, rows, width);
        categories |= f->words && f->role == INPUT;
    }
    g_auto(GStrv) names = plan_input_names(p);
    int64_t columns = g_strv_length(names);
    if (columns == 0)
        return fail(
            error,
            "%s has no column to use as an input%s%s; for a time series use --lags, and for "
            "a file that was split wrongly --separator",
            d->table->name, p->left_out->len ? " after leaving out " : "", p->left_out->str);
    d->data.x = (bendfit_matrix){values, rows, inputs, width, 1};
    d->data.y = (bendfit_matrix){values + inputs, rows, plan_count(p, TARGET), width, 1};
    double *expanded =
        categories ? dataset_allocate(d, (double)rows * (double)columns, sizeof *expanded, error)
                   : NULL;
    for (int64_t i = 0; expanded && i < rows; i++)
        plan_expand(p, values + i * width, expanded + i * columns);
    if (expanded)
        d->data.x = bendfit_rows(expanded, rows, columns);
    take_extras(d, p, values, error);
    return !*error;
}

dataset *dataset_load(table *t, plan *p, GError **error)
{
    g_autoptr(dataset) d = g_new0(dataset, 1);
    d->table = t;
    d->memory = g_ptr_array_new_with_free_func(g_free);
    if (!borrow_array(d, p)) {
        double *values = read_values(d, p, error);
        if (!values ||
            !(p->lags ? series_build(d, p, values, error) : build_matrices(d, p, values, error)))
            return NULL;
    }
    int outputs = plan_count(p, TARGET);
    const char **names = dataset_allocate(d, outputs, sizeof *names, error);
    for (int k = 0; names && k < outputs; k++)
        names[k] = field_at(p, (unsigned)(plan_find(p, TARGET) + k))->name;
    d->data.output_names = names;
    d->data.input_names = (const char *const *)plan_input_names(p);
    return *error ? NULL : g_steal_pointer(&d);
}

void announce_table(const table *t, const plan *p, int64_t used, const char *fate)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int inputs = p->lags ? p->lags : plan_count(p, INPUT), targets = plan_count(p, TARGET);
    g_string_printf(text, "Read %" G_GINT64_FORMAT " row%s from %s: %d %s%s, target%s ",
                    t->rows_read, plural(t->rows_read), t->name, inputs, p->lags ? "lag" : "input",
                    plural(inputs), plural(targets));
    for (int k = 0; k < MIN(targets, 10); k++)
        g_string_append_printf(text, "%s%s", k ? ", " : "",
                               field_at(p, (unsigned)(plan_find(p, TARGET) + k))->name);
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->words && field_at(p, i)->role == INPUT)
            g_string_append_printf(text, "; %s has %u categories", field_at(p, i)->name,
                                   field_at(p, i)->words->len);
    if (!t->has_header && !t->array.data)
        g_string_append(text, "; no header");
    if (t->skipped_lines > 0)
        g_string_append_printf(text,
                               "; skipped %" G_GINT64_FORMAT " line%s of titles, units or comments",
                               t->skipped_lines, plural(t->skipped_lines));
    if (t->empty_rows > 0)
        g_string_append_printf(text, "; skipped %" G_GINT64_FORMAT " empty row%s", t->empty_rows,
                               plural(t->empty_rows));
    if (p->left_out->len)
        g_string_append_printf(text, "; left out %s", p->left_out->str);
    if (used < t->rows_read) {
        g_string_append_printf(text, "; %s %" G_GINT64_FORMAT " row%s with missing cells (", fate,
                               t->rows_read - used, plural(t->rows_read - used));
        describe_missing(p, text);
        g_string_append_c(text, ')');
    }
    note("%s.", text->str);
}

/* A round negative number, far below all other values and repeated, usually marks missing ones. */
static double suspect_code(const bendfit_matrix *m, int64_t j)
{
    double least = INFINITY, second = INFINITY;
    int64_t count = 0, stride = 1 + m->rows / 20000;
    for (int64_t i = 0; i < m->rows; i += stride) {
        double value = m->data[i * m->row_stride + j * m->column_stride];
        second = value == least ? second : MIN(second, MAX(value, least));
        count = value < least ? 1 : count + (value == least);
        least = MIN(least, value);
    }
    return least <= -99 && least == floor(least) && count >= 3 && second > least / 4 &&
                   isfinite(second)
               ? least
               : NAN;
}

void dataset_announce(const dataset *d, const plan *p)
{
    announce_table(d->table, p, d->rows_read - d->rows_dropped, "left out");
    for (int64_t j = MIN(d->data.x.columns, 100); j >= 0; j--) {
        bool target = j == MIN(d->data.x.columns, 100);
        double code = suspect_code(target ? &d->data.y : &d->data.x, target ? 0 : j);
        if (!isnan(code)) {
            note("%s is often %g, far below its other values; if that marks a missing value, add "
                 "--missing %g.",
                 target ? d->data.output_names[0] : d->data.input_names[j], code, code);
            break;
        }
    }
}
