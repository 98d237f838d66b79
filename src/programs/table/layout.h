/* Works out from a text table's first records how to read it: its separator, its header, its
 * decimal mark and what each column holds. Where the records allow two readings it stops. */
#pragma once

#include "table/table.h"

bool find_layout(table *t, const table_flags *flags, GError **error);

bool is_comment(const table *t, const char *text);
char *default_name(int index);
bool check_width(const table *t, int64_t width, GError **error);

/* For the files that share this work: a record of the sample, split. */
typedef struct line {
    int64_t number;
    const char *text; /* without the mark of a comment */
    bool comment;
    char **cells;
    int count, filled;
} line;

GArray *split_sample(const table *t, char separator);
char find_separator(const table *t, const table_flags *flags);

/* Names the columns, whose kinds are known, and sets the first record of data. */
bool find_header(table *t, const GArray *lines, const char *flag, GError **error);
