/* A whole table in memory, as the library's data. */
#pragma once

#include "table/series.h"

typedef struct dataset {
    bendfit_data data;
    bendfit_derivatives derivatives; /* has no names if the table has none */
    table *table;
    plan *plan;
    row_store rows;
    series series;   /* if the plan has lags */
    int64_t filled;  /* rows */
    double *weights; /* the data's, once a row is set aside */
} dataset;

/* Takes over the table, which the plan is bound to. Settles the plan's categories, and leaves out
 * the rows that it cannot use. */
dataset *dataset_load(table *t, plan *p, GError **error);
void dataset_free(dataset *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dataset, dataset_free)

/* Gives this row of the data the weight 0. */
void dataset_set_aside(dataset *d, int64_t row);

/* derivatives.c: sets the derivatives from the rows' values, for inputs with these names. */
bool take_derivatives(dataset *d, const double *values, char **inputs, GError **error);

/* announce.c: says briefly what was read and what was left out. */
void dataset_announce(const dataset *d);
void announce_table(const table *t, const plan *p, int64_t used, int64_t filled, const char *fate);
