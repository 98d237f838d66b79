/* Which runs of inputs stand for a category, as bendfit.h describes them. */
#pragma once

#include "base/json.h"

typedef struct bf_categories {
    int64_t count;
    const bendfit_category *each;
} bf_categories;

/* The input after a category's last. */
static inline int64_t bf_category_end(const bendfit_category *category)
{
    return category->first + category->count - 1;
}

/* Checks them too; a fault is an error with this status. */
bf_categories bf_copy_categories(bf_pool *pool, bf_categories given, bendfit_status status);

/* Points each of so many inputs at its category, or at none. */
bool bf_attach_categories(bf_error *error, bf_categories categories, bendfit_column *inputs,
                          int64_t count, bendfit_status status);

json_t *bf_encode_categories(bf_categories categories);
bf_categories bf_decode_categories(bf_pool *pool, const json_t *array);
