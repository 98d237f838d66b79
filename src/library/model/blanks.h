/* What stands in for a blank input, which the user gives as NaN. An input that was often blank in
 * training also has a marker: one more input of the core, after the user's, which is 1 for a blank
 * and else 0. */
#pragma once

#include "base/json.h"

enum { BF_DRAWS = 32 };

typedef struct bf_blanks {
    double *fills; /* for each of the user's inputs; null if the model fills no blanks */
    double *draws; /* BF_DRAWS made-up rows, in which each input is spread as in training */
    int64_t markers;
    int64_t *marked; /* for each marker, the input that it tells of */
} bf_blanks;

/* For a row of so many inputs, with room after them: sets its markers, and fills its blanks if the
 * model can and `fill` allows. */
void bf_complete_row(const bf_blanks *blanks, int64_t inputs, bool fill, double *row);

json_t *bf_encode_blanks(const bf_blanks *blanks, int64_t inputs);

/* Here the count of inputs includes the markers. */
void bf_decode_blanks(bf_pool *pool, json_t *object, int64_t inputs, bf_blanks *blanks);
