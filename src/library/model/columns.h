/* The first stage of a model: from the user's inputs to scaled ones. */
#pragma once

#include "base/json.h"
#include "engine/samples.h"
#include "model/blanks.h"
#include "model/categories.h"
#include "simd/kernels.h"

typedef struct bf_columns {
    int64_t count; /* the user's inputs, and then any markers */
    bendfit_column *each;
    /* Their scaling again, in the form that prediction wants; see bf_seal_columns. */
    double *shifts, *factors;
    bool logarithms;
    bf_categories categories;
    bf_blanks blanks;
} bf_columns;

/* How many inputs the user gives. */
static inline int64_t bf_user_inputs(const bf_columns *columns)
{
    return columns->count - columns->blanks.markers;
}

/* The scaled value's change for a unit change in the value, or in its logarithm. */
static inline double bf_factor(const bendfit_column *column)
{
    return column->scale > 0 ? 1 / column->scale : 0;
}

static inline double bf_scaled(const bendfit_column *column, double value)
{
    return (bf_logged(column, value) - column->shift) * bf_factor(column);
}

/* To be called once the scaling is set. */
void bf_seal_columns(bf_columns *columns);

/* Writes the user's rows `pitch` apart, completed as by bf_complete_row, and returns them. */
bendfit_matrix bf_complete_rows(const bf_columns *columns, const bendfit_matrix *x, bool fill,
                                double *values, int64_t pitch);

/* The same, scaled, and each followed by a 1. Returns whether all values were usable. */
bool bf_scale_inputs(const bf_kernels *kernels, const bf_columns *columns, bendfit_matrix x,
                     bool fill, double *u, int64_t pitch);

/* Records which value was not usable, and why. Returns false. */
bool bf_refuse_inputs(bf_error *error, const bf_columns *columns, const bendfit_matrix *x,
                      bool fill);

/* d scaled / d value. */
static inline double bf_input_slope(const bf_columns *columns, int64_t j, double x)
{
    const bendfit_column *column = &columns->each[j];
    return isnan(x)             ? 0
           : !column->logarithm ? columns->factors[j]
           : x < column->floor  ? 0
                                : columns->factors[j] / x;
}

/* The second derivative over the first. */
static inline double bf_input_curvature(const bf_columns *columns, int64_t j, double x)
{
    return columns->each[j].logarithm && x > 0 ? -1 / x : 0;
}

/* How far a row lies outside the box of the training inputs, in units of the box's sides. */
double bf_distance_outside(const bf_columns *columns, const double *x, int64_t stride);

/* For inputs and targets alike. */
json_t *bf_encode_columns(const bendfit_column *column, int64_t count);
void bf_decode_columns(bf_pool *pool, const json_t *array, const char *key, bendfit_column *column);
