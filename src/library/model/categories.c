#include "model/categories.h"

#include "base/size.h"
#include "base/text.h"

static bool is_text(const char *text)
{
    return text != NULL && bf_is_utf8(text);
}

/* Null if there is none. `unused` is the first input that no earlier category has. */
static const char *fault_of(const bendfit_category *category, int64_t unused)
{
    if (category->count < 2 || category->count > BF_MAX_COLUMNS || !category->values)
        return "needs at least two values, and no more than there may be inputs";
    if (category->first < unused || category->first > BF_MAX_COLUMNS)
        return "must begin at an input after those of the categories before it";
    bool named = is_text(category->name);
    for (int64_t v = 0; v < category->count; v++)
        named &= is_text(category->values[v]);
    return named ? NULL : "has a name or a value that is null or not UTF-8";
}

bf_categories bf_copy_categories(bf_pool *pool, bf_categories given, bendfit_status status)
{
    bendfit_category *each = given.count ? bf_allocate(pool, given.count, sizeof *each) : NULL;
    for (int64_t c = 0; each && c < given.count && bf_ok(pool->error); c++) {
        const bendfit_category *from = &given.each[c];
        const char *fault = fault_of(from, c > 0 ? bf_category_end(from - 1) : 0);
        if (fault) {
            bf_fail(pool->error, status, "category %lld %s", (long long)c + 1, fault);
            break;
        }
        const char **values = (const char **)bf_allocate(pool, from->count, sizeof *values);
        for (int64_t v = 0; values && from->values && v < from->count; v++)
            values[v] = bf_copy_text(pool, from->values[v]);
        each[c] = *from;
        each[c].name = bf_copy_text(pool, from->name);
        each[c].values = values;
    }
    return (bf_categories){.count = bf_ok(pool->error) ? given.count : 0, .each = each};
}

bool bf_attach_categories(bf_error *error, bf_categories categories, bendfit_column *inputs,
                          int64_t count, bendfit_status status)
{
    for (int64_t j = 0; j < count; j++)
        inputs[j].category = NULL;
    for (int64_t c = 0; c < categories.count; c++) {
        const bendfit_category *category = &categories.each[c];
        if (bf_category_end(category) > count)
            return bf_fail(error, status,
                           "the category \"%s\" ends at input %lld, and there are only %lld",
                           category->name, (long long)bf_category_end(category), (long long)count);
        for (int64_t j = category->first; j < bf_category_end(category); j++)
            inputs[j].category = category;
    }
    return bf_ok(error);
}

json_t *bf_encode_categories(bf_categories categories)
{
    json_t *array = json_array();
    for (int64_t c = 0; c < categories.count; c++) {
        const bendfit_category *category = &categories.each[c];
        json_t *values = json_array();
        for (int64_t v = 0; v < category->count; v++)
            values = bf_json_append(values, json_string(category->values[v]));
        array = bf_json_append(array, json_pack("{ss sI so}", "name", category->name, "first",
                                                (json_int_t)category->first, "values", values));
    }
    return array;
}

bf_categories bf_decode_categories(bf_pool *pool, const json_t *array)
{
    bf_local_pool scratch = {.error = pool->error};
    int64_t count = (int64_t)json_array_size(array);
    bendfit_category *each = bf_allocate(&scratch, count, sizeof *each);
    for (int64_t c = 0; each && c < count; c++) {
        json_int_t first = 0;
        json_t *list = NULL;
        bf_json_unpack(pool->error, json_array_get(array, (size_t)c), "categories", "{ss sI so}",
                       "name", &each[c].name, "first", &first, "values", &list);
        each[c].first = first;
        each[c].count = (int64_t)json_array_size(list);
        const char **values = (const char **)bf_allocate(&scratch, each[c].count, sizeof *values);
        for (int64_t v = 0; values && v < each[c].count; v++)
            values[v] = json_string_value(json_array_get(list, (size_t)v));
        each[c].values = values;
    }
    return bf_copy_categories(pool, (bf_categories){.count = each ? count : 0, .each = each},
                              BENDFIT_ERROR_FORMAT);
}
