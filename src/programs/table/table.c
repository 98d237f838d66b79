#include "table/table.h"

#include "table/cell.h"
#include "table/layout.h"
#include "terminal/message.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { SAMPLE_RECORDS = 1000, SAMPLE_BYTES = 1 << 18, LEAST_SAMPLE = 16 };

static void clear_record(void *item)
{
    g_free(((record *)item)->text);
}

/* Comments may run to any length, so only other lines count. */
static bool read_sample(table *t, GError **error)
{
    size_t bytes = 0;
    record next;
    for (int count = 0; count < SAMPLE_RECORDS && (count < LEAST_SAMPLE || bytes < SAMPLE_BYTES) &&
                        records_next(&t->file, &next, error);) {
        if (next.text[strspn(next.text, " \t,;|\"\x1a")] == '\0' &&
            strcmp(next.text, "\"\"") != 0) {
            t->empty_rows += count > 1 && strpbrk(next.text, ",;|");
            continue;
        }
        count += next.text[0] != '#';
        bytes += next.text[0] != '#' ? strlen(next.text) : 0;
        next.text = g_strdup(next.text);
        g_array_append_val(t->sample, next);
    }
    return !*error;
}

static bool open_array(table *t, int descriptor, GError **error)
{
    if (!npy_map(&t->array, descriptor, t->name, error))
        return false;
    if (!check_width(t, t->array.columns, error))
        return false;
    t->width = (int)t->array.columns;
    t->columns = g_new0(table_column, t->width);
    for (int j = 0; j < t->width; j++)
        t->columns[j].name = default_name(j);
    return true;
}

static bool open_source(table *t, const char *path, const table_flags *flags, GError **error)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "cannot read %s: %s", t->name, g_strerror(errno));
    if (is_npy(descriptor)) {
        bool opened = open_array(t, descriptor, error);
        close(descriptor);
        return opened;
    }
    return records_open(&t->file, descriptor, t->name, flags->encoding, error) &&
           read_sample(t, error) && find_layout(t, flags, error);
}

table *table_open(const char *path, const table_flags *flags, GError **error)
{
    g_autoptr(table) t = g_new0(table, 1);
    t->name = g_strdup(strcmp(path, "-") == 0 ? "standard input" : path);
    t->sample = g_array_new(FALSE, FALSE, sizeof(record));
    g_array_set_clear_func(t->sample, clear_record);
    cells_init(&t->row);
    t->missing = flags->missing;
    t->missing_numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (char **word = flags->missing; word && *word; word++) {
        double value = 0;
        if (read_number(*word, '.', &value) || read_number(*word, ',', &value))
            g_array_append_val(t->missing_numbers, value);
    }
    return open_source(t, path, flags, error) ? g_steal_pointer(&t) : NULL;
}

void table_free(table *t)
{
    for (int j = 0; j < t->width; j++) {
        g_free(t->columns[j].name);
        g_free(t->columns[j].dressed);
    }
    g_free(t->columns);
    npy_unmap(&t->array);
    records_close(&t->file);
    cells_clear(&t->row);
    g_array_unref(t->sample);
    g_array_unref(t->missing_numbers);
    g_free(t->name);
    g_free(t);
}

bool table_fail(const table *t, int index, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *name =
        index < t->width ? g_strdup_printf(" (%s)", t->columns[index].name) : g_strdup("");
    return fail(error, "%s, %s %" G_GINT64_FORMAT ", column %d%s: %s", t->name,
                t->array.data ? "row" : "line", t->line, index + 1, name, cause);
}

static bool next_record(table *t, record *out, GError **error)
{
    if (t->next_sample == t->sample->len)
        return records_next(&t->file, out, error);
    *out = g_array_index(t->sample, record, t->next_sample++);
    return true;
}

static bool is_total(const char *label)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total",
                                        "sum",   "mean",   "average"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(label, words[i]) == 0)
            return true;
    return false;
}

static bool fits(const table *t)
{
    return t->row.count >= t->width &&
           (t->row.filled <= t->width || *t->row.items[t->width] == '#');
}

bool table_next(table *t, GError **error)
{
    if (t->array.data) {
        t->line = t->rows_read + 1;
        t->rows_read += t->line <= t->array.rows;
        return t->line <= t->array.rows;
    }
    record next;
    while (next_record(t, &next, error)) {
        bool comment = is_comment(t, next.text), tag = comment && g_ascii_isalnum(next.text[1]);
        bool quoted_gap =
            t->width == 1 && strcmp(next.text, "\"\"") == 0; /* a missing value, not a blank line */
        t->line = next.line;
        cells_split(&t->row, next.text, t->separator);
        /* "#12" may well be the name of a row. */
        if (comment && !(tag && fits(t) && t->columns[0].kind != NUMBERS)) {
            t->skipped_lines++;
        } else if (t->row.filled == 0 && !quoted_gap) {
            t->empty_rows += t->row.count > 1;
        } else if (strcmp(t->row.items[0], "\x1a") != 0) {
            t->rows_read++;
            if (t->columns[0].kind != NUMBERS && is_total(t->row.items[0]))
                t->total_line = t->total_line ? -1 : t->line;
            t->first_row_line = t->rows_read == 1 ? t->line : t->first_row_line;
            t->last_row_line = t->line;
            return fits(t) ||
                   table_fail(t, MIN(t->row.count, t->width), error,
                              "this row has %d cell%s and the table has %d columns; mend the row, "
                              "begin it with # if it is a note, or say how to read the file with "
                              "--separator, --decimal or --header",
                              t->row.count, plural(t->row.count), t->width);
        }
    }
    return false;
}

bool table_is_missing(const table *t, const char *text)
{
    return is_missing(text) ||
           (t->missing && g_strv_contains((const char *const *)t->missing, text));
}

static bool refuse_number(const table *t, int index, const char *text, GError **error)
{
    if (is_number(text) && strpbrk(text, ".,"))
        return table_fail(
            t, index, error,
            "\"%.40s\" is ambiguous where the decimal mark seems to be \"%c\"; mend the "
            "cell, or give the mark with --decimal . or --decimal ,",
            text, t->mark);
    return table_fail(
        t, index, error,
        "\"%.40s\" is not a finite number; mend the cell, name it with --missing if it "
        "marks a missing value, or use --categories or --ignore for the column",
        text);
}

bool table_number(table *t, int index, double *value, GError **error)
{
    if (t->array.data) {
        *value = npy_at(&t->array, t->line - 1, index);
    } else {
        const char *text = t->row.items[index];
        number_form form = read_number(text, t->mark, value);
        if (form != PLAIN_NUMBER && !(form == GROUPED_NUMBER && t->columns[index].may_group)) {
            *value = NAN;
            return table_is_missing(t, text) || refuse_number(t, index, text, error);
        }
    }
    for (unsigned i = 0; i < t->missing_numbers->len; i++)
        if (*value == g_array_index(t->missing_numbers, double, i))
            *value = NAN;
    return !(fabs(*value) > 1e150) ||
           table_fail(t, index, error, "%g is too large; the limit is 1e150", *value);
}

const char *table_text(table *t, int index, char spare[G_ASCII_DTOSTR_BUF_SIZE])
{
    const char *text = t->array.data ? g_ascii_dtostr(spare, G_ASCII_DTOSTR_BUF_SIZE,
                                                      npy_at(&t->array, t->line - 1, index))
                                     : t->row.items[index];
    return text;
}

char *folded(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL_COMPOSE);
    return g_strstrip(g_utf8_casefold(normal, -1));
}

int table_find(const table *t, const char *name, GError **error)
{
    g_autofree char *wanted = folded(name);
    for (int exact = 1; exact >= 0; exact--) {
        int found = -1;
        for (int j = 0; j < t->width; j++) {
            g_autofree char *own = exact ? NULL : folded(t->columns[j].name);
            if (exact ? strcmp(name, t->columns[j].name) != 0 : strcmp(wanted, own) != 0)
                continue;
            if (found >= 0) {
                fail(error, "%s: columns %d and %d both answer to the name \"%s\"; rename one",
                     t->name, found + 1, j + 1, name);
                return -1;
            }
            found = j;
        }
        if (found >= 0)
            return found;
    }
    return -1;
}
