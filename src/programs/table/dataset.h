/* A whole table in memory, as the library's data. */
#pragma once

#include "table/plan.h"

/* A time series, in order. */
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

typedef struct dataset {
    bendfit_data data;
    table *table;
    int64_t rows_read, rows_dropped;
    series series; /* if the plan has lags */
    GPtrArray *memory;
} dataset;

/* Takes over the table, which the plan is bound to. Settles the plan's categories, and leaves out
 * rows with missing cells. */
dataset *dataset_load(table *t, plan *p, GError **error);
void dataset_free(dataset *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dataset, dataset_free)

/* Memory that lasts as long as the dataset; null, with an error, if there is not enough. */
void *dataset_allocate(dataset *d, double count, size_t size, GError **error);

/* Says in one line what was read and what was left out. */
void dataset_announce(const dataset *d, const plan *p);
void announce_table(const table *t, const plan *p, int64_t used, const char *fate);

/* From rows of the plan's values, some of them missing. */
bool series_build(dataset *d, const plan *p, const double *values, GError **error);

/* Whether value i comes one step after the value before it. */
bool series_follows(const series *s, int64_t i);

/* The date at this time, or null if the series has none. */
char *series_date(const series *s, double time);
