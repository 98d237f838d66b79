#include "table/dialect.h"

#include "table/cell.h"
#include "terminal/message.h"

enum { MAX_COLUMNS = 100000 };

bool dialect_add_columns(dialect *d, int64_t width, GError **error)
{
    if (width > MAX_COLUMNS)
        return fail(error, "%s has %" PRId64 " columns, and the limit is %d", d->name, width,
                    MAX_COLUMNS);
    d->width = (int)width;
    d->columns = g_new0(table_column, width);
    d->places = g_hash_table_new(g_str_hash, g_str_equal);
    return true;
}

void dialect_clear(dialect *d)
{
    for (int j = 0; j < d->width; j++) {
        g_free(d->columns[j].name);
        g_free(d->columns[j].with_unit);
    }
    g_free(d->columns);
    g_clear_pointer(&d->places, g_hash_table_unref);
}

void dialect_name_column(dialect *d, int index, const char *name)
{
    char *own = name && *name ? g_strdup(name) : g_strdup_printf("column%d", index + 1);
    d->columns[index].name = own;
    int place = g_hash_table_contains(d->places, own) ? 0 : index + 1;
    g_hash_table_insert(d->places, own, GINT_TO_POINTER(place));
}

bool is_comment(const dialect *d, const char *text)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                         "#REF!", "#NAME?",  "#NULL!"};
    if (text[strspn(text, " \t")] != '#' || (d->tags_are_data && g_ascii_isalnum(text[1])))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(text, errors[i]))
            return false;
    return true;
}

bool marks_missing(const dialect *d, const char *text)
{
    static const char *const words[] = {"", "?", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", NULL};
    return is_among(text, words) ||
           (d->missing && g_strv_contains((const char *const *)d->missing, text));
}

char *fold_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL_COMPOSE);
    return g_strstrip(g_utf8_casefold(normal, -1));
}

int dialect_find(const dialect *d, const char *name, GError **error)
{
    void *place = NULL;
    bool exact = g_hash_table_lookup_extended(d->places, name, NULL, &place);
    int found = GPOINTER_TO_INT(place) - 1;
    g_autofree char *wanted = fold_name(name);
    for (int j = 0; !place && j < d->width; j++) {
        g_autofree char *own = fold_name(d->columns[j].name);
        if (exact ? strcmp(name, d->columns[j].name) != 0 : strcmp(wanted, own) != 0)
            continue;
        if (found >= 0) {
            fail(error, "%s: columns %d and %d both answer to the name \"%s\"; rename one", d->name,
                 found + 1, j + 1, name);
            return -1;
        }
        found = j;
    }
    return found;
}
