/* How to read one table, and what its columns hold. */
#pragma once

#include "terminal/flags.h"

#include <stdbool.h>

typedef enum column_kind { NUMBERS, TEXT, DATES, TIMES, ROW_NAMES, NOTHING } column_kind;

typedef struct table_column {
    char *name;
    column_kind kind; /* as the first rows suggest */
    char *with_unit;  /* if most of its cells are numbers with a unit, one of those */
    int trend;        /* for the first column: 1 if the sample only rises, -1 if it only falls */
    bool calendar;    /* its numbers could all be years, or dates like 20240131 */
    bool numbered;    /* its row names are numbers */
    bool may_group;   /* 1,234 in this column is surely a whole number */
} table_column;

typedef struct dialect {
    const char *name;     /* the table's, for messages; borrowed */
    char **missing;       /* the user's marks of a missing cell; borrowed */
    char separator, mark; /* the mark is the decimal one */
    bool has_header;
    unsigned first_record; /* where in the sample the data starts */
    int width;
    table_column *columns;
    GHashTable *places;     /* of the names, from 1; 0 for one that is repeated */
    bool tags_are_data;     /* most rows begin like #12 */
    bool may_give_size;     /* the first row could be the numbers of rows and columns */
    bool may_be_one_column; /* of numbers with decimal commas */
} dialect;

/* Adds columns of numbers, without names. */
bool dialect_add_columns(dialect *d, int64_t width, GError **error);
void dialect_clear(dialect *d);
void dialect_name_column(dialect *d, int index, const char *name); /* null or empty: by its place */

bool is_comment(const dialect *d, const char *text);
bool marks_missing(const dialect *d, const char *text);

/* A copy without differences of letter case or of Unicode form. */
char *fold_name(const char *name);

/* The column of this name or, failing that, of this name in another letter case; -1 if there is
 * none, and then also an error if several match. */
int dialect_find(const dialect *d, const char *name, GError **error);
