#include "table/table.h"

#include "table/cell.h"
#include "table/sample.h"
#include "terminal/message.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

static bool open_array(table *t, int descriptor, GError **error)
{
    if (!npy_map(&t->array, descriptor, t->name, error) ||
        !dialect_add_columns(&t->dialect, t->array.columns, error))
        return false;
    for (int j = 0; j < t->dialect.width; j++)
        dialect_name_column(&t->dialect, j, NULL);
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
    if (!records_open(&t->file, descriptor, t->name, flags->encoding, error))
        return false;
    t->sample = read_sample(&t->file, &t->empty_rows, error);
    if (*error || !sniff_dialect(&t->dialect, t->sample, flags, error))
        return false;
    t->next_sample = t->dialect.first_record;
    t->skipped_lines = (int64_t)t->dialect.first_record - t->dialect.has_header;
    return true;
}

table *table_open(const char *path, const table_flags *flags, GError **error)
{
    g_autoptr(table) t = g_new0(table, 1);
    t->name = g_strdup(strcmp(path, "-") == 0 ? "standard input" : path);
    cells_init(&t->row);
    t->dialect = (dialect){.name = t->name, .missing = flags->missing};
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
    dialect_clear(&t->dialect);
    g_clear_pointer(&t->array.file, g_mapped_file_unref);
    records_close(&t->file);
    cells_clear(&t->row);
    g_clear_pointer(&t->sample, g_array_unref);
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
    g_autofree char *name = index < t->dialect.width
                                ? g_strdup_printf(" (%s)", t->dialect.columns[index].name)
                                : g_strdup("");
    return fail(error, "%s, %s %" PRId64 ", column %d%s: %s", t->name,
                t->array.data ? "row" : "line", t->line, index + 1, name, cause);
}

static bool next_record(table *t, record *out, GError **error)
{
    if (t->next_sample == t->sample->len)
        return records_next(&t->file, out, error);
    *out = g_array_index(t->sample, record, t->next_sample++);
    return true;
}

static bool fits(const table *t)
{
    return t->row.count >= t->dialect.width &&
           (t->row.filled <= t->dialect.width || *t->row.items[t->dialect.width] == '#');
}

static bool next_row(table *t, GError **error)
{
    if (t->array.data) {
        t->line = t->rows_read + 1;
        t->rows_read += t->line <= t->array.rows;
        return t->line <= t->array.rows;
    }
    const dialect *d = &t->dialect;
    record next;
    while (next_record(t, &next, error)) {
        bool comment = is_comment(d, next.text), tag = comment && g_ascii_isalnum(next.text[1]);
        bool quoted_gap = d->width == 1 && strcmp(next.text, "\"\"") == 0; /* a missing value */
        t->line = next.line;
        cells_split(&t->row, next.text, d->separator);
        /* "#12" may well be the name of a row. */
        if (comment && !(tag && fits(t) && d->columns[0].kind != NUMBERS)) {
            t->skipped_lines++;
        } else if (t->row.filled == 0 && !quoted_gap) {
            t->empty_rows += t->row.count > 1;
        } else if (strcmp(t->row.items[0], "\x1a") != 0) {
            t->rows_read++;
            return fits(t) ||
                   table_fail(t, MIN(t->row.count, d->width), error,
                              "this row has %d cell%s and the table has %d columns; mend the row, "
                              "begin it with # if it is a note, or say how to read the file with "
                              "--separator, --decimal or --header",
                              t->row.count, plural(t->row.count), d->width);
        }
    }
    return false;
}

bool table_next(table *t, GError **error)
{
    if (!next_row(t, error))
        return false;
    char spare[G_ASCII_DTOSTR_BUF_SIZE];
    for (unsigned c = 0; t->kept_columns && c < t->kept_columns->len; c++)
        g_ptr_array_add(t->kept_cells,
                        g_strdup(table_text(t, g_array_index(t->kept_columns, int, c), spare)));
    return true;
}

static bool refuse_number(const table *t, int index, const char *text, GError **error)
{
    if (is_number(text) && strpbrk(text, ".,"))
        return table_fail(t, index, error,
                          "\"%.40s\" is ambiguous where the decimal mark seems to be \"%c\"; mend "
                          "the cell, or give the mark with --decimal . or --decimal ,",
                          text, t->dialect.mark);
    return table_fail(t, index, error,
                      "\"%.40s\" is not a finite number; mend the cell, name it with --missing "
                      "if it marks a missing value, or use --categories or --ignore for the column",
                      text);
}

bool table_number(table *t, int index, double *value, GError **error)
{
    if (t->array.data) {
        *value = npy_at(&t->array, t->line - 1, index);
    } else {
        const char *text = t->row.items[index];
        number_form form = read_number(text, t->dialect.mark, value);
        if (form != PLAIN_NUMBER &&
            !(form == GROUPED_NUMBER && t->dialect.columns[index].may_group)) {
            *value = NAN;
            return marks_missing(&t->dialect, text) || refuse_number(t, index, text, error);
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
    if (!t->array.data)
        return t->row.items[index];
    return g_ascii_dtostr(spare, G_ASCII_DTOSTR_BUF_SIZE, npy_at(&t->array, t->line - 1, index));
}
