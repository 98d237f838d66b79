/* The one reader of tables: delimited text or a NumPy array, a row at a time. */
#pragma once

#include "table/cells.h"
#include "table/npy.h"
#include "table/records.h"
#include "terminal/flags.h"

enum { MAX_COLUMNS = 100000, MAX_CATEGORIES = 1000 };

typedef enum column_kind { NUMBERS, TEXT, DATES, TIMES, ROW_NAMES, NOTHING } column_kind;

typedef struct table_column {
    char *name;
    column_kind kind; /* as the first rows suggest */
    char *dressed;    /* if most of its cells are numbers with a unit, one of those */
    int trend; /* 1 if it is the first column and its first rows only rise, -1 if they only fall,
                  else 0 */
    bool calendar;  /* its numbers could all be years, or dates like 20240131 */
    bool may_group; /* 1,234 in this column is surely a whole number */
} table_column;

typedef struct table {
    char *name;
    int width;
    table_column *columns;
    bool has_header;
    bool tags_are_data;     /* most rows begin like #12 */
    bool may_give_size;     /* its first row could be the numbers of rows and columns */
    bool may_be_one_column; /* of numbers with decimal commas */
    int64_t line;           /* of the last row read; for an array, its number */
    int64_t skipped_lines;  /* titles, units and comments */
    int64_t empty_rows, rows_read;

    int64_t first_row_line, last_row_line;
    int64_t total_line; /* of the one row so far that calls itself a total; -1 if there are more */

    npy_array array; /* if its data is not null */
    records file;
    cells row;
    GArray *sample; /* the first records, which are read ahead */
    unsigned next_sample;
    char separator, mark;
    char **missing;
    GArray *missing_numbers;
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

bool table_is_missing(const table *t, const char *text);

/* An error at a cell of that row. Returns false. */
G_GNUC_PRINTF(4, 5)
bool table_fail(const table *t, int index, GError **error, const char *format, ...);

/* A copy without differences of letter case or of Unicode form. */
char *folded(const char *name);

/* The column of this name or, failing that, of this name in another letter case; -1 if there is
 * none, and then also an error if several match. */
int table_find(const table *t, const char *name, GError **error);
