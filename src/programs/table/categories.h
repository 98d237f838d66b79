/* The values of the fields that hold words, and the categories that the library makes of them. */
#pragma once

#include "table/plan.h"

/* Where blanks are filled, a value with fewer rows counts as one that training never saw. */
enum { LEAST_CATEGORY_ROWS = 3 };

/* Keeps the words that the column uses, sorted, so that the order of the rows does not matter, and
 * numbers its cells anew. With `fill` it forgets rare words, and a common blank becomes the first.
 * The cells are `stride` apart. */
void settle_words(field *f, double *column, int64_t rows, int64_t stride, bool fill);

/* For the inputs that are categories; it borrows their texts. */
GArray *plan_categories(const plan *p);

/* Gives the field the category's values, and no room for more. */
void field_take_values(field *f, const bendfit_category *category);
