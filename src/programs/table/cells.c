#include "table/cells.h"

void cells_init(cells *row)
{
    *row = (cells){0};
    csv_init(&row->parser, 0);
    csv_set_blk_size(&row->parser, 1 << 16);
}

void cells_clear(cells *row)
{
    g_free(row->items);
    csv_free(&row->parser);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_hard_space(const char *at)
{
    return at[0] == '\xc2' && at[1] == '\xa0';
}

static inline void add(cells *row, char *first, char *end)
{
    while (first < end && (is_blank(*first) || (end - first > 1 && is_hard_space(first))))
        first += is_blank(*first) ? 1 : 2;
    while (first < end && (is_blank(end[-1]) || (end - first > 1 && is_hard_space(end - 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    *end = '\0';
    if (row->count == row->capacity)
        row->items = g_renew(char *, row->items, row->capacity = 2 * row->capacity + 16);
    row->items[row->count++] = first;
    if (first < end)
        row->filled = row->count;
}

/* A cell is never longer than the text that it came from, which libcsv has read by now. */
static void add_parsed(void *text, size_t length, void *argument)
{
    cells *row = argument;
    char *first = row->free_space;
    if (length)
        memcpy(first, text, length);
    row->free_space += length + 1;
    add(row, first, first + length);
}

/* Turns each run of blanks between cells into one tab. */
static void squeeze(char *text)
{
    char *out = text;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        bool at_start = out == text || out[-1] == '\t';
        if (*at == '"' && (quoted || at_start || out[-1] == '"'))
            quoted = !quoted;
        if (quoted || !is_blank(*at))
            *out++ = *at;
        else if (!at_start)
            *out++ = '\t';
    }
    out[out > text && out[-1] == '\t' ? -1 : 0] = '\0';
}

static int never(unsigned char c)
{
    (void)c;
    return 0;
}

void cells_split(cells *row, char *text, char separator)
{
    row->count = row->filled = 0;
    if (separator == ' ') {
        squeeze(text);
        separator = '\t';
    }
    if (strchr(text, '"')) {
        row->free_space = text;
        csv_set_delim(&row->parser, (unsigned char)separator);
        csv_set_term_func(&row->parser, never);
        csv_parse(&row->parser, text, strlen(text), add_parsed, NULL, row);
        csv_fini(&row->parser, add_parsed, NULL, row);
        return;
    }
    for (bool more = true; more;) {
        char *end = strchrnul(text, separator);
        more = *end != '\0';
        add(row, text, end);
        text = end + 1;
    }
}
