/* All rows of a table in memory, with a value for each field of a plan. */
#pragma once

#include "table/lines.h"
#include "table/plan.h"

typedef struct row_store {
    const char *name; /* the table's */
    double *values;   /* NaN where a cell is missing */
    int64_t count;
    line_map lines;
    int64_t total_line; /* of the one row that calls itself a total; -1 if there are more */
    GPtrArray *memory;
} row_store;

bool read_values(row_store *r, table *t, const plan *p, GError **error);

/* Fails if the first or the last row is about the others: their total, or their number. */
bool check_end_rows(const row_store *r, const dialect *d, const plan *p, GError **error);

/* Memory that lasts as long as the rows; null, with an error, if there is not enough. */
void *rows_allocate(row_store *r, double count, size_t size, GError **error);
