#include "terminal/print.h"

#include "terminal/message.h"
#include "terminal/progress.h"
#include "terminal/words.h"

#include <csv.h>
#include <math.h>

enum { LABEL_WIDTH = 23 };

json_t *number(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

json_t *number_list(const double *values, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, number(values[i]));
    return list;
}

void put_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, number(value));
}

void put_text(json_t *object, const char *key, const char *text)
{
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, key, json_string(valid));
}

json_t *add_row(json_t *rows)
{
    json_t *row = json_object();
    json_array_append_new(rows, row);
    return row;
}

void print_json(FILE *out, const json_t *value)
{
    progress_clear();
    json_dumpf(value, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(17));
    fputc('\n', out);
}

static char *as_text(const json_t *value, int digits)
{
    if (json_is_string(value))
        return printable(json_string_value(value));
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return plain_number(json_real_value(value), digits);
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    if (!json_is_array(value))
        return g_strdup("-");
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *item = as_text(json_array_get(value, i), digits);
        g_string_append_printf(list, "%s%s", i ? ", " : "", item);
    }
    return g_string_free(list, FALSE);
}

static char *as_label(const char *key)
{
    return g_strdelimit(printable(key), "_", ' ');
}

static void append_cell(GString *line, const char *text, long width, bool left)
{
    int gap = (int)(width - g_utf8_strlen(text, -1));
    g_string_append_printf(line, "%s%*s%s%*s", line->len ? "  " : "", left ? 0 : gap, "", text,
                           left ? gap : 0, "");
}

void drop_empty_columns(json_t *rows)
{
    g_autoptr(json_t) columns = json_copy(json_array_get(rows, 0));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (columns, key, value) {
        bool empty = true;
        for (size_t i = 0; i < json_array_size(rows); i++)
            empty &= json_is_null(json_object_get(json_array_get(rows, i), key));
        for (size_t i = 0; empty && i < json_array_size(rows); i++)
            json_object_del(json_array_get(rows, i), key);
    }
}

/* Words go to the left, and numbers to the right, even those that are given as text. */
static bool is_words(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && !g_ascii_isdigit(text[*text == '-']);
}

void print_table(FILE *out, const json_t *rows)
{
    size_t count = json_array_size(rows);
    if (count == 0)
        return;
    g_autofree GString **lines = g_new(GString *, count + 1);
    for (size_t i = 0; i <= count; i++)
        lines[i] = g_string_new(NULL);
    const char *key = NULL;
    json_t *first = NULL;
    json_object_foreach (json_array_get(rows, 0), key, first) {
        g_auto(GStrv) cells = g_new0(char *, count + 2);
        long width = 0;
        for (size_t i = 0; i <= count; i++) {
            cells[i] =
                i ? as_text(json_object_get(json_array_get(rows, i - 1), key), 4) : as_label(key);
            width = MAX(width, g_utf8_strlen(cells[i], -1));
        }
        for (size_t i = 0; i <= count; i++)
            append_cell(lines[i], cells[i], width, is_words(first));
    }
    for (size_t i = 0; i <= count; i++) {
        g_autofree char *line = g_string_free(lines[i], FALSE);
        fprintf(out, "%s\n", g_strchomp(line));
    }
}

void print_report(FILE *out, json_t *report)
{
    progress_clear();
    const char *key = NULL;
    json_t *value = NULL;
    bool in_list = true;
    int width = LABEL_WIDTH;
    json_object_foreach (report, key, value)
        width = MAX(width, (int)strlen(key));
    json_object_foreach (report, key, value) {
        g_autofree char *label = as_label(key);
        if (json_is_object(value) || json_is_object(json_array_get(value, 0))) {
            if (json_is_object(value) && json_object_size(value) == 0)
                continue;
            fprintf(out, "\n%s:\n", label);
            if (json_is_object(value))
                print_report(out, value);
            else
                print_table(out, value);
            in_list = false;
        } else if (!json_is_array(value) || json_array_size(value) > 0) {
            g_autofree char *text = as_text(value, 6);
            fprintf(out, "%s%-*s %s\n", in_list ? "" : "\n", width, label, text);
            in_list = true;
        }
    }
}

void print_csv_text(FILE *out, const char *text)
{
    g_autofree char *safe = printable(text);
    char first = safe[strspn(safe, " ")];
    g_autofree char *cell = g_strconcat(first && strchr("=+-@", first) ? "'" : "", safe, NULL);
    if (strpbrk(cell, ",\";") || *cell == ' ' || *cell == '#')
        csv_fwrite(out, cell, strlen(cell));
    else
        fputs(cell, out);
}

void print_exact(FILE *out, double value)
{
    if (!isnan(value))
        fprintf(out, "%.17g", value);
}

void print_csv(FILE *out, const json_t *rows)
{
    progress_clear();
    for (size_t i = 0; i <= json_array_size(rows); i++) {
        const char *key = NULL, *comma = "";
        json_t *first = NULL;
        json_object_foreach (json_array_get(rows, 0), key, first) {
            const json_t *value = i ? json_object_get(json_array_get(rows, i - 1), key) : NULL;
            fputs(comma, out);
            if (i == 0 || json_is_string(value))
                print_csv_text(out, i ? json_string_value(value) : key);
            else if (json_is_number(value))
                print_exact(out, json_number_value(value));
            comma = ",";
        }
        fputc('\n', out);
    }
}
