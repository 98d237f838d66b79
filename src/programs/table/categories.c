#include "table/categories.h"

#include "table/classes.h"

#include <math.h>

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void settle_words(field *f, double *column, int64_t rows, int64_t stride, bool fill)
{
    g_autoptr(GPtrArray) old = g_steal_pointer(&f->words);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_ptr_array_add(old, g_strdup("")); /* the word of a blank */
    g_autofree int64_t *counts = g_new0(int64_t, old->len);
    for (int64_t i = 0; i < rows; i++)
        counts[isnan(column[i * stride]) ? old->len - 1 : (unsigned)column[i * stride]]++;
    for (unsigned w = 0; w < old->len; w++)
        if (counts[w] >= (fill ? LEAST_CATEGORY_ROWS : 1))
            g_ptr_array_add(used, old->pdata[w]);
    g_ptr_array_sort(used, f->role == TARGET ? by_class : by_text);
    field_use_words(f);
    for (unsigned w = 0; w < used->len; w++)
        field_add_word(f, used->pdata[w]);
    g_autofree int *codes = g_new0(int, old->len);
    for (unsigned w = 0; w < old->len; w++)
        codes[w] = field_find_word(f, old->pdata[w]);
    for (int64_t i = 0; i < rows; i++)
        if (!isnan(column[i * stride])) {
            column[i * stride] = codes[(int)column[i * stride]];
            f->unseen += column[i * stride] == UNSEEN;
        }
    f->open = f->role > TARGET;
    f->optional = false;
}

GArray *plan_categories(const plan *p)
{
    GArray *categories = g_array_new(FALSE, FALSE, sizeof(bendfit_category));
    for (int64_t i = 0, first = 0; field_at(p, i)->role == INPUT; i++) {
        const field *f = field_at(p, i);
        if (f->words && f->words->len > 1) {
            bendfit_category category = {.name = f->name,
                                         .first = first,
                                         .count = f->words->len,
                                         .values = (const char *const *)f->words->pdata};
            g_array_append_val(categories, category);
        }
        first += field_inputs(f);
    }
    return categories;
}

void field_take_values(field *f, const bendfit_category *category)
{
    field_use_words(f);
    for (int64_t v = 0; v < category->count; v++)
        field_add_word(f, category->values[v]);
    f->open = false;
}
