/* The one reader of tables: delimited text or a NumPy array, a row at a time. It guesses nothing:
 * a row that does not fit the dialect is an error. */
#pragma once

#include "table/cells.h"
#include "table/dialect.h"
#include "table/npy.h"
#include "table/records.h"

typedef struct table {
    char *name;
    dialect dialect;
    int64_t line;          /* of the last row read; for an array, its number */
    int64_t skipped_lines; /* titles, units and comments */
    int64_t empty_rows, rows_read;

    npy_array array; /* if its data is not null */
    records file;
    cells row;
    GArray *sample; /* the first records, which are read ahead */
    unsigned next_sample;
    GArray *missing_numbers;

    /* If the caller sets both, each row appends its cells in these columns, which are ints. */
    const GArray *kept_columns;
    GPtrArray *kept_cells;
} table;

/* "-" is standard input. */
table *table_open(const char *path, const table_flags *flags, GError **error);
void table_free(table *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table, table_free)

/* Steps to the next row. False at the end, and on an error. */
bool table_next(table *t, GError **error);

/* One cell of that row: NaN if it is missing. */
bool table_number(table *t, int index, double *value, GError **error);
/* Its text, whether or not that marks a missing cell. */
const char *table_text(table *t, int index, char spare[G_ASCII_DTOSTR_BUF_SIZE]);

/* An error at a cell of that row. Returns false. */
G_GNUC_PRINTF(4, 5)
bool table_fail(const table *t, int index, GError **error, const char *format, ...);
