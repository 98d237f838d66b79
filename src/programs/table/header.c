/* The header is the last line above the data that has a name for each column. Other lines there
 * are titles, comments or units. */
#include "table/cell.h"
#include "table/date.h"
#include "table/sample.h"
#include "terminal/message.h"

/* What a line has in the columns that hold numbers or dates. */
typedef struct content {
    int values, words;
} content;

static content content_of(const dialect *d, const line *l)
{
    content c = {0};
    for (int j = 0; j < MIN(l->count, d->width); j++) {
        column_kind kind = d->columns[j].kind;
        moment when;
        if (kind == TEXT || kind == NOTHING || marks_missing(d, l->cells[j]))
            continue;
        bool value = kind == NUMBERS ? is_number(l->cells[j]) : read_moment(l->cells[j], &when);
        c.values += value;
        c.words += !value;
    }
    return c;
}

/* The width without the empty columns at the end. */
static int used_width(const dialect *d)
{
    int width = d->width;
    while (width > 1 && d->columns[width - 1].kind == NOTHING)
        width--;
    return width;
}

static bool has_values(const dialect *d)
{
    for (int j = 0; j < d->width; j++)
        if (d->columns[j].kind != TEXT && d->columns[j].kind != NOTHING)
            return true;
    return false;
}

static char **copy_cells(const line *l, int blanks_before)
{
    char **names = g_new0(char *, blanks_before + l->count + 1);
    for (int j = 0; j < blanks_before + l->count; j++)
        names[j] = g_strdup(j < blanks_before ? "" : l->cells[j - blanks_before]);
    return names;
}

/* Above aligned columns, a name may hold single spaces, or be followed by a unit in brackets. */
static char **split_aligned(const dialect *d, const line *l)
{
    static const char *const gaps[] = {"\\s\\s+|\\t", "\\s+(?![\\s(\\[])"};
    g_autofree char *text = g_strstrip(g_strdup(l->text));
    for (size_t i = 0; d->separator == ' ' && i < G_N_ELEMENTS(gaps); i++) {
        g_auto(GStrv) names = g_regex_split_simple(gaps[i], text, 0, 0);
        int numbers = 0;
        for (char **name = names; *name; name++)
            numbers += is_number(*name);
        if ((int)g_strv_length(names) == d->width && 2 * numbers < d->width)
            return g_steal_pointer(&names);
    }
    return NULL;
}

/* R and pandas write no name above their row names, which are quoted, or text, or a count under
 * an indented header. */
static bool lacks_row_label(const dialect *d, const line *l, const line *next)
{
    return l->count == d->width - 1 && l->filled == l->count && next && !l->comment &&
           (*next->text == '"' ||
            (*l->text == ' ' &&
             (strcmp(next->cells[0], "0") == 0 || strcmp(next->cells[0], "1") == 0)) ||
            (d->columns[0].kind == TEXT && d->separator != ' ' && l->count > 1));
}

/* A name for each column, or null if the line does not have them. */
static char **names_on(const dialect *d, const line *l, const line *next)
{
    content c = content_of(d, l);
    if (c.words <= c.values && has_values(d))
        return c.words > 0 && l->filled > d->width ? split_aligned(d, l) : NULL;
    if (l->filled >= used_width(d) && l->filled <= d->width)
        return copy_cells(l, 0);
    /* A spreadsheet pads its titles with separators, so a header names most columns. */
    if (l->count == d->width && 2 * l->filled > used_width(d) + 1)
        return copy_cells(l, 0);
    return lacks_row_label(d, l, next) ? copy_cells(l, 1) : split_aligned(d, l);
}

static bool is_unit(const char *name)
{
    return g_regex_match_simple(
        "^([(\\[].*[)\\]]|[-:= ]*|.*[/%°].*|[mkcµ]?[msgNVAWJLl]|[khMG]?(Pa|Hz)|K|h|min|deg|rad)$",
        name, 0, 0);
}

/* Whether a second line of names is rather the units of the first, or a rule under it. */
static bool are_units(char **names, char **above)
{
    int lead = 0, count = 0;
    for (; names[count] && above[count]; count++)
        lead += is_unit(names[count]) - is_unit(above[count]);
    return 2 * lead >= count;
}

/* 0, 1, 2 or 2019, 2020, 2021 above values that are not whole numbers. */
static bool counts_upward(const dialect *d, const line *l, const line *next)
{
    int run = 0;
    bool fractions = false;
    gint64 last = 0, value = 0;
    for (int j = 0; next && j < MIN(MIN(l->count, next->count), d->width); j++) {
        if (d->columns[j].kind != NUMBERS || !*l->cells[j])
            continue;
        if (!g_ascii_string_to_signed(l->cells[j], 10, 0, G_MAXINT, &value, NULL) ||
            (run++ && value != last + 1))
            return false;
        last = value;
        fractions |= strpbrk(next->cells[j], ".,") != NULL;
    }
    return fractions && run >= 3;
}

/* Without a header, the first row and the line above it must not look like one. */
static bool check_headless(const dialect *d, const line *above, const line *first, const line *next,
                           GError **error)
{
    if (content_of(d, first).words > 0 || counts_upward(d, first, next))
        return fail_at(error, d->name, first->number,
                       "this could be a header or a row of data; use --header %" PRId64
                       " if it is the header, or --header no if the table has none",
                       first->number);
    if (!above || above->comment || d->separator == ' ')
        return true;
    if (d->separator == ',' && d->width == 2 && above->count == 1 && !strchr(first->text, '.'))
        return fail_at(error, d->name, first->number,
                       "this is one number with a decimal comma or two "
                       "numbers; use --decimal , for one, or --header no for two");
    if (above->filled > 1)
        return fail_at(error, d->name, above->number,
                       "this looks like a header, but it has %d names for %d columns; mend it, "
                       "check --separator and --decimal, or use --header no to skip it",
                       above->filled, d->width);
    return true;
}

static const line *line_at(const GArray *lines, unsigned i)
{
    return i < lines->len ? &g_array_index(lines, line, i) : NULL;
}

static bool begins_data(const dialect *d, const line *l, bool named)
{
    content c = content_of(d, l);
    if (l->comment)
        return false;
    if (!has_values(d))
        return named;
    /* Under a header, a line with any number is a row: if it is faulty, that must be an error. */
    if (named)
        return c.values > 0 || (c.words == 0 && l->count >= d->width);
    return c.values > 0 && c.values >= c.words && l->count >= used_width(d) &&
           (c.words == 0 || l->filled <= d->width);
}

static char **search_names(dialect *d, const GArray *lines, bool wanted, GError **error)
{
    g_auto(GStrv) names = NULL;
    bool firm = false; /* a header that is no comment */
    unsigned i = 0;
    for (;
         i < lines->len && !begins_data(d, line_at(lines, i), firm || (!wanted && !has_values(d)));
         i++) {
        const line *l = line_at(lines, i);
        g_auto(GStrv) found = wanted ? names_on(d, l, line_at(lines, i + 1)) : NULL;
        if (!found || (firm && (l->comment || are_units(found, names))) ||
            (names && l->comment && are_units(found, names)))
            continue;
        g_strfreev(names);
        names = g_steal_pointer(&found);
        firm = !l->comment;
    }
    d->first_record = i;
    if (!names && wanted && i < lines->len)
        check_headless(d, i ? line_at(lines, i - 1) : NULL, line_at(lines, i),
                       line_at(lines, i + 1), error);
    return g_steal_pointer(&names);
}

static char **names_by_flag(dialect *d, const GArray *lines, const char *flag, GError **error)
{
    gint64 number = 0;
    if (strcmp(flag, "yes") != 0 &&
        !g_ascii_string_to_signed(flag, 10, 1, G_MAXINT, &number, NULL)) {
        misuse(error, "--header takes yes, no or the number of its line");
        return NULL;
    }
    for (unsigned i = 0; i < lines->len; i++) {
        const line *l = line_at(lines, i);
        if (number ? l->number != number : l->comment)
            continue;
        d->first_record = i + 1;
        while (has_values(d) && d->first_record + 1 < lines->len &&
               content_of(d, line_at(lines, d->first_record)).words >
                   content_of(d, line_at(lines, d->first_record)).values)
            d->first_record++; /* past units, however they are written */
        char **names = l->filled <= d->width && l->count >= used_width(d) ? copy_cells(l, 0)
                       : l->count == d->width - 1 && d->separator == ' '  ? copy_cells(l, 1)
                                                                          : split_aligned(d, l);
        if (!names)
            fail_at(error, d->name, l->number, "the header has %d names for %d columns", l->filled,
                    d->width);
        return names;
    }
    fail(error, "%s: line %s is not among its first lines with text", d->name, flag);
    return NULL;
}

bool find_header(dialect *d, const GArray *lines, const char *flag, GError **error)
{
    bool none =
        flag && (strcmp(flag, "no") == 0 || strcmp(flag, "none") == 0 || strcmp(flag, "0") == 0);
    g_auto(GStrv) names =
        flag && !none ? names_by_flag(d, lines, flag, error) : search_names(d, lines, !none, error);
    if (*error)
        return false;
    int count = names ? (int)g_strv_length(names) : 0;
    d->has_header = names != NULL;
    while (d->width > used_width(d) && (!names || d->width > count || !*names[d->width - 1]))
        d->width--;
    for (int j = 0; j < d->width; j++) {
        dialect_name_column(d, j, j < count ? names[j] : NULL);
        if (d->first_record == lines->len) /* the header was all that there was to judge by */
            d->columns[j].kind = NUMBERS;
    }
    bool unnamed = count > 1 && (!*names[0] || strcmp(names[0], "Unnamed: 0") == 0);
    d->columns->numbered = unnamed && d->columns->kind == NUMBERS;
    if (unnamed && (d->columns->kind == NUMBERS || d->columns->kind == TEXT))
        d->columns->kind = ROW_NAMES;
    return true;
}
