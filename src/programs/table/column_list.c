#include "table/column_list.h"

#include "terminal/message.h"

static void unknown_column(const dialect *d, const char *flag, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int j = 0; j < MIN(d->width, 20); j++)
        g_string_append_printf(names, "%s%s", j ? ", " : "", d->columns[j].name);
    misuse(error, "%s: %s has no column \"%s\"; it has %s%s", flag, d->name, name, names->str,
           d->width > 20 ? ", ..." : "");
}

/* The index of the column at this place, or -1. */
static int index_at(const dialect *d, const char *place)
{
    gint64 number = 0;
    return g_ascii_string_to_signed(place, 10, 1, d->width, &number, NULL) ? (int)number - 1 : -1;
}

static void add_range(const dialect *d, const char *flag, const char *range, GArray *indices,
                      GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    int first = index_at(d, ends[0]), last = index_at(d, ends[1]);
    if (first < 0 || last < 0)
        misuse(error, "%s: %s has no column \"%s\", and a range of its places must lie within 1-%d",
               flag, d->name, range, d->width);
    else if (first > last)
        misuse(error, "%s: the range %s runs backwards; write %d-%d", flag, range, last + 1,
               first + 1);
    for (int index = first; !*error && index <= last; index++)
        g_array_append_val(indices, index);
}

static void add_entry(const dialect *d, const char *flag, const char *entry, GArray *indices,
                      GError **error)
{
    int named = dialect_find(d, entry, error), index = named >= 0 ? named : index_at(d, entry);
    if (index >= 0)
        g_array_append_val(indices, index);
    else if (g_regex_match_simple("^[0-9]+-[0-9]+$", entry, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY,
                                  0))
        add_range(d, flag, entry, indices, error);
    else
        unknown_column(d, flag, entry, error);
}

GArray *read_column_list(const dialect *d, const char *flag, char *const *values, GError **error)
{
    GArray *indices = g_array_new(FALSE, FALSE, sizeof(int));
    for (; values && *values && !*error; values++) {
        bool one_name = dialect_find(d, *values, error) >= 0;
        g_auto(GStrv) entries = g_strsplit(*values, ",", one_name ? 1 : -1);
        for (char **entry = entries; *entry && !*error; entry++)
            add_entry(d, flag, *entry, indices, error);
    }
    return indices;
}
