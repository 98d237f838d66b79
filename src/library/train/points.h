/* The distinct rows that a kernel model is tuned on, or has as centres. */
#pragma once

#include "train/fit.h"

typedef struct bf_points {
    bf_rows rows;          /* in the order of their places, so that a group lies together */
    double *weights;       /* of each with its near-copies, over the mean weight of a row */
    const int64_t *groups; /* null, or a number for each row of the samples */
    double *low, *high;    /* each column's extremes among all the rows that they were drawn from */
    bool centred;          /* the fit takes the targets' means off */
} bf_points;

/* At most so many, drawn at random. */
bf_points bf_draw_points(const bf_fit *fit, const bf_rows *rows, int64_t most);

/* Where the group that begins at point `first` ends. */
int64_t bf_group_end(const bf_points *points, int64_t first);
