#include "table/sample.h"

#include "table/cells.h"

enum { SAMPLE_RECORDS = 1000, SAMPLE_BYTES = 1 << 18, LEAST_SAMPLE = 16 };

static void clear_record(void *item)
{
    g_free(((record *)item)->text);
}

/* Comments may run to any length, so only other lines count. */
GArray *read_sample(records *file, int64_t *empty_rows, GError **error)
{
    GArray *sample = g_array_new(FALSE, FALSE, sizeof(record));
    g_array_set_clear_func(sample, clear_record);
    size_t bytes = 0;
    record next;
    for (int count = 0; count < SAMPLE_RECORDS && (count < LEAST_SAMPLE || bytes < SAMPLE_BYTES) &&
                        records_next(file, &next, error);) {
        if (next.text[strspn(next.text, " \t,;|\"\x1a")] == '\0' &&
            strcmp(next.text, "\"\"") != 0) {
            *empty_rows += count > 1 && strpbrk(next.text, ",;|");
            continue;
        }
        count += next.text[0] != '#';
        bytes += next.text[0] != '#' ? strlen(next.text) : 0;
        next.text = g_strdup(next.text);
        g_array_append_val(sample, next);
    }
    return sample;
}

/* A line's cells share one block, which follows the last of them in the list. */
static void clear_line(void *item)
{
    line *l = item;
    g_free(l->cells[l->count]);
    g_free(l->cells);
}

GArray *split_sample(const dialect *d, const GArray *sample, char separator)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(line));
    g_array_set_clear_func(lines, clear_line);
    g_auto(cells) row;
    cells_init(&row);
    for (unsigned i = 0; i < sample->len; i++) {
        const record *r = &g_array_index(sample, record, i);
        line l = {.number = r->line, .comment = is_comment(d, r->text), .text = r->text};
        l.text += l.comment ? strspn(r->text, "# ") : 0;
        char *block = g_strdup(l.text);
        cells_split(&row, block, separator);
        l.count = row.count;
        l.filled = row.filled;
        l.cells = g_new(char *, l.count + 1);
        for (int j = 0; j <= l.count; j++)
            l.cells[j] = j < l.count ? row.items[j] : block;
        g_array_append_val(lines, l);
    }
    return lines;
}
