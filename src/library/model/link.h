/* The last stage of a model: from its core's outputs f to the user's targets y. With classes, each
 * is an unscaled target of its own name, and classes.h first turns f into probabilities. */
#pragma once

#include "engine/loss.h"

#include <math.h>

typedef struct bf_link {
    bendfit_column *targets;
    const bf_loss *loss;    /* that compares f with the scaled targets */
    const char *classified; /* the name of the column that holds the classes, or null */
} bf_link;

static inline double bf_unscaled(const bendfit_column *target, double f)
{
    double value = target->shift + target->scale * f;
    return target->logarithm ? exp(value) : value;
}

/* dy / df. */
static inline double bf_link_slope(const bendfit_column *target, double y)
{
    return target->logarithm ? target->scale * y : target->scale;
}

/* The second derivative over the square of the first. */
static inline double bf_link_curvature(const bendfit_column *target, double y)
{
    return target->logarithm ? 1 / y : 0;
}

/* How far y moves if f moves by `step`. */
static inline double bf_link_change(const bendfit_column *target, double y, double step)
{
    return target->logarithm ? y * expm1(target->scale * step) : target->scale * step;
}

/* y after that move. A logarithmic target stays positive. */
static inline double bf_link_moved(const bendfit_column *target, double y, double step)
{
    return target->logarithm ? y * exp(target->scale * step) : y + target->scale * step;
}
