/* Guesses a dialect from a sample: the separator, what each column holds, the header, and the
 * decimal mark, in that order. */
#include "table/cell.h"
#include "table/date.h"
#include "table/sample.h"
#include "terminal/message.h"

/* Whether a plain first line is followed by nothing but lines like "#12,...". */
static bool rows_are_tags(const GArray *sample)
{
    for (unsigned i = 0; i < sample->len; i++) {
        const char *text = g_array_index(sample, record, i).text;
        if ((text[0] == '#' && g_ascii_isalnum(text[1])) != (i > 0))
            return false;
    }
    return true;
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

/* The commonest number of cells, and of equally common ones the latest. */
static int usual_count(const GPtrArray *body)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int best = 0, most = 0;
    for (unsigned i = 0; i < body->len; i++) {
        int count = ((const line *)body->pdata[i])->count;
        int times = GPOINTER_TO_INT(g_hash_table_lookup(seen, GINT_TO_POINTER(count))) + 1;
        g_hash_table_insert(seen, GINT_TO_POINTER(count), GINT_TO_POINTER(times));
        best = times >= most ? count : best;
        most = MAX(most, times);
    }
    return best;
}

/* By majority, so that a mistyped cell is an error and does not change the column's kind. Some
 * numbers with decimals outweigh more words, which are then marks like "<LOD". */
static void find_kind(const dialect *d, const GPtrArray *body, int index, table_column *c)
{
    enum { ENOUGH_TEXTS = 40 };
    int votes[NOTHING] = {0}, texts = 0, with_unit = 0, fractions = 0;
    const char *example = NULL;
    for (unsigned i = 0; i < body->len && texts < ENOUGH_TEXTS + 2 * votes[NUMBERS]; i++) {
        const line *l = body->pdata[i];
        if (index >= l->count || marks_missing(d, l->cells[index]))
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
        if (kind == TEXT && texts <= ENOUGH_TEXTS && is_number_with_unit(l->cells[index])) {
            with_unit++;
            example = l->cells[index];
        }
    }
    c->kind = votes[NUMBERS] + texts == 0                                            ? NOTHING
              : votes[NUMBERS] >= texts || (fractions > 1 && 8 * fractions >= texts) ? NUMBERS
              : 2 * votes[TEXT] >= texts                                             ? TEXT
              : 4 * votes[TIMES] > votes[DATES]                                      ? TIMES
                                                                                     : DATES;
    if (c->kind == TEXT && 2 * with_unit > MIN(texts, ENOUGH_TEXTS))
        c->with_unit = g_strdup(example);
}

/* What tells the order of a series that has no proper dates. */
static void find_trend(const dialect *d, const GArray *lines, int index, table_column *c)
{
    const char *last = NULL;
    int steps = 0, sum = 0;
    c->calendar = c->kind == NUMBERS;
    for (unsigned i = d->first_record; i < lines->len; i++) {
        const line *l = &g_array_index(lines, line, i);
        if (l->comment || index >= l->count)
            continue;
        const char *text = l->cells[index];
        double a = 0, b = 0;
        moment when;
        c->calendar =
            c->calendar && read_moment(text, &when) && when.year >= 1500 && when.year < 2200;
        if (last) {
            bool numbers = read_number(last, d->mark, &a) && read_number(text, d->mark, &b);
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
static bool point_in_doubt(const dialect *d, const GArray *lines, int index)
{
    for (unsigned i = d->first_record; d->separator != ',' && i < lines->len; i++) {
        const line *l = &g_array_index(lines, line, i);
        if (d->separator == ';' || (index < l->count && strlen(l->cells[index]) == 3 &&
                                    strspn(l->cells[index], "0123456789") == 3))
            return true;
    }
    return false;
}

static bool find_mark(dialect *d, const GArray *lines, GError **error)
{
    g_autofree evidence *columns = g_new0(evidence, d->width);
    evidence all = {0};
    const line *doubtful = NULL;
    int doubtful_index = 0;
    for (int j = 0; j < d->width; j++) {
        bool points_in_doubt = point_in_doubt(d, lines, j);
        for (unsigned i = d->first_record; d->columns[j].kind == NUMBERS && i < lines->len; i++) {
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
    d->mark = all.comma > all.point ? ',' : '.';
    for (int j = 0; j < d->width; j++)
        d->columns[j].may_group = (d->mark == ',' ? columns[j].comma : columns[j].point) > 0;
    if (all.point + all.comma > 0 || !doubtful)
        return true;
    return fail(
        error,
        "%s, line %" PRId64 ", column %d (%s): \"%s\" is ambiguous: it may have three "
        "decimals, or be in the thousands; give the decimal mark with --decimal . or --decimal ,",
        d->name, doubtful->number, doubtful_index + 1, d->columns[doubtful_index].name,
        doubtful->cells[doubtful_index]);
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

bool sniff_dialect(dialect *d, const GArray *sample, const table_flags *flags, GError **error)
{
    if (flags->decimal && strcmp(flags->decimal, ".") != 0 && strcmp(flags->decimal, ",") != 0)
        return misuse(error, "--decimal takes . or ,");
    if (flags->separator && !named_separator(flags->separator))
        return misuse(error, "--separator takes one character, tab or space");
    d->tags_are_data = rows_are_tags(sample);
    d->separator = (char)(flags->separator ? named_separator(flags->separator)
                                           : find_separator(d, sample, flags));
    g_autoptr(GArray) lines = split_sample(d, sample, d->separator);
    g_autoptr(GPtrArray) body = body_of(lines);
    int width = usual_count(body);
    if (width == 0)
        return fail(error, "%s has no rows", d->name);
    if (!dialect_add_columns(d, width, error))
        return false;
    for (int j = 0; j < width; j++)
        find_kind(d, body, j, &d->columns[j]);
    if (!find_header(d, lines, flags->header, error))
        return false;
    if (flags->decimal)
        d->mark = *flags->decimal;
    else if (!find_mark(d, lines, error))
        return false;
    for (int j = 0; j < d->width; j++)
        d->columns[j].may_group |= flags->decimal != NULL;
    find_trend(d, lines, 0, d->columns);
    d->may_give_size = d->width <= 2 && !d->has_header && !flags->header;
    d->may_be_one_column = d->separator == ',' && d->width == 2 && !d->has_header &&
                           d->columns->kind == NUMBERS && !flags->separator && !flags->decimal &&
                           !strchr(g_array_index(lines, line, lines->len - 1).text, '.');
    return true;
}
