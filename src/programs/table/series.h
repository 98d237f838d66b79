/* A time series as windows: each value is predicted from the ones just before it. */
#pragma once

#include "table/rows.h"

/* In order of time. */
typedef struct series {
    int64_t count;
    double *values;
    double *times;       /* in steps from any origin; the row's number if there are no dates */
    int64_t *rows;       /* where each value stood in the table, from 0 */
    int64_t *ends;       /* for each window, the value that it predicts */
    int64_t broken;      /* windows left out because they cross a gap */
    double origin, step; /* seconds; a step of 0 means no dates */
    int months;          /* the step in months, if it is that */
    bool month_ends;
} series;

/* Leaves out rows with missing cells, and makes `data` the windows. The rows own the memory. */
bool series_build(series *s, bendfit_data *data, row_store *r, const plan *p, GError **error);

/* Whether value i comes one step after the value before it. */
bool series_follows(const series *s, int64_t i);

/* The date at this time, or null if the series has none. */
char *series_date(const series *s, double time);
