#include "table/layout.h"

#include "table/cell.h"
#include "table/date.h"
#include "terminal/message.h"

bool is_comment(const table *t, const char *text)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                         "#REF!", "#NAME?",  "#NULL!"};
    if (text[strspn(text, " \t")] != '#' || (t->tags_are_data && g_ascii_isalnum(text[1])))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(text, errors[i]))
            return false;
    return true;
}

/* Whether a plain first line is followed by nothing but lines like "#12,...". */
static bool rows_are_tags(const table *t)
{
    for (unsigned i = 0; i < t->sample->len; i++) {
        const char *text = g_array_index(t->sample, record, i).text;
        if ((text[0] == '#' && g_ascii_isalnum(text[1])) != (i > 0))
            return false;
    }
    return true;
}

char *default_name(int index)
{
    return g_strdup_printf("column%d", index + 1);
}

bool check_width(const table *t, int64_t width, GError **error)
{
    return width <= MAX_COLUMNS ||
           fail(error, "%s has %" G_GINT64_FORMAT " columns, and the limit is %d", t->name, width,
                MAX_COLUMNS);
}

/* A line's cells share one block, which follows the last of them in the list. */
static void clear_line(void *item)
{
    line *l = item;
    g_free(l->cells[l->count]);
    g_free(l->cells);
}

GArray *split_sample(const table *t, char separator)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(line));
    g_array_set_clear_func(lines, clear_line);
    g_auto(cells) row;
    cells_init(&row);
    for (unsigned i = 0; i < t->sample->len; i++) {
        const record *r = &g_array_index(t->sample, record, i);
        line l = {.number = r->line, .comment = is_comment(t, r->text), .text = r->text};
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

/* The last three quarters of the lines that are not comments: they are past any title. */
static GPtrArray *body_of(const GArray *lines)
{
    GPtrArray *body = g_ptr_array_new();
    for (unsigned i = 0; i < lines->len; i++)
        if (!g_array_index(lines, line, i).comment)
            g_ptr_array_add(body, &g_array_index(lines, line, i));
    if (body->len > 1)
        g_ptr_array_remove_range(body, 0, (body->len + 3) / 4);
    return body;
}

static int count_of(const GPtrArray *body, unsigned i)
{
    return ((const line *)body->pdata[i])->count;
}

/* The commonest, and of equally common ones the latest. */
static int usual_count(const GPtrArray *body)
{
    int best = 0;
    unsigned most = 0;
    for (unsigned i = 0; i < body->len && most <= body->len / 2; i++) {
        unsigned same = 0;
        for (unsigned k = 0; k < body->len; k++)
            same += count_of(body, k) == count_of(body, i);
        if (same >= most) {
            most = same;
            best = count_of(body, i);
        }
    }
    return best;
}

/* By majority, so that a mistyped cell is an error and does not change the column's kind. Some
 * numbers with decimals outweigh more words, which are then marks like "<LOD". */
static void find_kind(const table *t, const GPtrArray *body, int index, table_column *c)
{
    enum { ENOUGH_TEXTS = 40 };
    int votes[NOTHING] = {0}, texts = 0, dressed = 0, fractions = 0;
    const char *example = NULL;
    for (unsigned i = 0; i < body->len && texts < ENOUGH_TEXTS + 2 * votes[NUMBERS]; i++) {
        const line *l = body->pdata[i];
        if (index >= l->count || table_is_missing(t, l->cells[index]))
            continue;
        moment when;
        if (is_number(l->cells[index])) {
            votes[NUMBERS]++;
            fractions += strpbrk(l->cells[index], ".,") != NULL;
            continue;
        }
        texts++;
        /* 10.10.10 could be either; a column of times soon has one that is no date. */
        column_kind kind = !read_moment(l->cells[index], &when) ? TEXT : when.year ? DATES : TIMES;
        votes[kind]++;
        if (kind == TEXT && texts <= ENOUGH_TEXTS && is_dressed_number(l->cells[index])) {
            dressed++;
            example = l->cells[index];
        }
    }
    c->kind = votes[NUMBERS] + texts == 0                                            ? NOTHING
              : votes[NUMBERS] >= texts || (fractions > 1 && 8 * fractions >= texts) ? NUMBERS
              : 2 * votes[TEXT] >= texts                                             ? TEXT
              : 4 * votes[TIMES] > votes[DATES]                                      ? TIMES
                                                                                     : DATES;
    if (c->kind == TEXT && 2 * dressed > MIN(texts, ENOUGH_TEXTS))
        c->dressed = g_strdup(example);
}

/* What tells the order of a series that has no proper dates. */
static void find_trend(const table *t, const GArray *lines, int index, table_column *c)
{
    const char *last = NULL;
    int steps = 0, sum = 0;
    c->calendar = c->kind == NUMBERS;
    for (unsigned i = t->next_sample; i < lines->len; i++) {
        const line *l = &g_array_index(lines, line, i);
        if (l->comment || index >= l->count)
            continue;
        const char *text = l->cells[index];
        double a = 0, b = 0;
        moment when;
        c->calendar =
            c->calendar && read_moment(text, &when) && when.year >= 1500 && when.year < 2200;
        if (last) {
            bool numbers = read_number(last, t->mark, &a) && read_number(text, t->mark, &b);
            int order = numbers ? (b > a) - (b < a) : strcmp(text, last);
            sum += (order > 0) - (order < 0);
            steps++;
        }
        last = text;
    }
    c->trend = steps > 2 && abs(sum) == steps ? sum / steps : 0;
}

typedef struct evidence {
    int64_t point, comma; /* cells that can be read with only that decimal mark */
} evidence;

/* Returns whether the cell has two readings. */
static bool weigh_cell(const char *text, evidence *e)
{
    double value = 0;
    if (!strpbrk(text, ".,"))
        return false;
    bool point = read_number(text, '.', &value), comma = read_number(text, ',', &value);
    e->point += point && !comma;
    e->comma += comma && !point;
    return point && comma;
}

/* 1.234 is in doubt where semicolons suggest decimal commas, or beside whole hundreds. */
static bool point_in_doubt(const table *t, const GArray *lines, int index)
{
    for (unsigned i = t->next_sample; t->separator != ',' && i < lines->len; i++) {
        const line *l = &g_array_index(lines, line, i);
        if (t->separator == ';' || (index < l->count && strlen(l->cells[index]) == 3 &&
                                    strspn(l->cells[index], "0123456789") == 3))
            return true;
    }
    return false;
}

static bool find_mark(table *t, const GArray *lines, GError **error)
{
    g_autofree evidence *columns = g_new0(evidence, t->width);
    evidence all = {0};
    const line *doubtful = NULL;
    int doubtful_index = 0;
    for (int j = 0; j < t->width; j++) {
        bool points_in_doubt = point_in_doubt(t, lines, j);
        for (unsigned i = t->next_sample; t->columns[j].kind == NUMBERS && i < lines->len; i++) {
            const line *l = &g_array_index(lines, line, i);

            if (!l->comment && j < l->count && weigh_cell(l->cells[j], &columns[j]) && !doubtful &&
                (points_in_doubt || strchr(l->cells[j], ','))) {
                doubtful = l;
                doubtful_index = j;
            }
        }
        all.point += columns[j].point;
        all.comma += columns[j].comma;
    }
    t->mark = all.comma > all.point ? ',' : '.';
    for (int j = 0; j < t->width; j++)
        t->columns[j].may_group = (t->mark == ',' ? columns[j].comma : columns[j].point) > 0;
    if (all.point + all.comma > 0 || !doubtful)
        return true;
    t->line = doubtful->number;
    return table_fail(
        t, doubtful_index, error,
        "\"%s\" is ambiguous: it may have three decimals, or be in the thousands; give "
        "the decimal mark with --decimal . or --decimal ,",
        doubtful->cells[doubtful_index]);
}

static bool usage(GError **error, const char *message)
{
    g_set_error_literal(error, TOOL_ERROR, EXIT_USAGE, message);
    return false;
}

static char named_separator(const char *name)
{
    static const char *const names[] = {"\ttab",  "\t\\t",      " space", " spaces",
                                        ",comma", ";semicolon", "|bar"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strcmp(name, names[i] + 1) == 0)
            return names[i][0];
    return (char)(strlen(name) == 1 && *name != '"' && (unsigned char)*name < 0x80 ? *name : '\0');
}

bool find_layout(table *t, const table_flags *flags, GError **error)
{
    if (flags->decimal && strcmp(flags->decimal, ".") != 0 && strcmp(flags->decimal, ",") != 0)
        return usage(error, "--decimal takes . or ,");
    if (flags->separator && !named_separator(flags->separator))
        return usage(error, "--separator takes one character, tab or space");
    t->tags_are_data = rows_are_tags(t);
    t->separator =
        (char)(flags->separator ? named_separator(flags->separator) : find_separator(t, flags));
    g_autoptr(GArray) lines = split_sample(t, t->separator);
    g_autoptr(GPtrArray) body = body_of(lines);
    int width = usual_count(body);
    if (width == 0)
        return fail(error, "%s has no rows", t->name);
    if (!check_width(t, width, error))
        return false;
    t->width = width;
    t->columns = g_new0(table_column, width);
    for (int j = 0; j < width; j++)
        find_kind(t, body, j, &t->columns[j]);
    if (!find_header(t, lines, flags->header, error))
        return false;
    if (flags->decimal)
        t->mark = *flags->decimal;
    else if (!find_mark(t, lines, error))
        return false;
    for (int j = 0; j < t->width; j++)
        t->columns[j].may_group |= flags->decimal != NULL;
    find_trend(t, lines, 0, t->columns);
    t->may_give_size = t->width <= 2 && !t->has_header && !flags->header;
    t->may_be_one_column = t->separator == ',' && t->width == 2 && !t->has_header &&
                           t->columns->kind == NUMBERS && !flags->separator && !flags->decimal &&
                           !strchr(g_array_index(lines, line, lines->len - 1).text, '.');
    return true;
}
