/* A text table's first records, and the guesses that are made from them. */
#pragma once

#include "table/dialect.h"
#include "table/records.h"

/* Records that own their text. Rows without any text are left out, and counted. */
GArray *read_sample(records *file, int64_t *empty_rows, GError **error);

typedef struct line {
    int64_t number;
    const char *text; /* without the mark of a comment */
    bool comment;
    char **cells;
    int count, filled;
} line;

/* A line for each record. */
GArray *split_sample(const dialect *d, const GArray *sample, char separator);

/* sniff.c: completes a dialect that has only its name and its marks of missing cells. Where the
 * sample allows two readings, it fails. */
bool sniff_dialect(dialect *d, const GArray *sample, const table_flags *flags, GError **error);

/* Two of its steps. The second needs the columns' kinds; it names them, and finds the data. */
char find_separator(const dialect *d, const GArray *sample, const table_flags *flags);
bool find_header(dialect *d, const GArray *lines, const char *flag, GError **error);
