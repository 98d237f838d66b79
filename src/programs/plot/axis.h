/* A plot's axis: its range and ticks. */
#pragma once

#include <stdbool.h>

enum { MAX_TICKS = 16 };

typedef struct axis {
    bool logarithmic;
    double low, high; /* of the values, or of their logarithms */
    int tick_count;
    double ticks[MAX_TICKS];
    char labels[MAX_TICKS][32];
} axis;

axis axis_new(bool logarithmic);
void axis_include(axis *a, double value);

/* Adds a margin, and chooses round ticks. */
void axis_finish(axis *a);

/* From 0 at the low end to 1; not finite for a value that the axis cannot show. */
double axis_place(const axis *a, double value);
