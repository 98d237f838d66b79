/* A text file as records: lines with any ending, joined where a quoted cell spans several. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_LINE_BYTES = 32 << 20 };

typedef struct records {
    const char *name;
    GIOChannel *channel;
    char *buffer;
    size_t size, start, end;
    bool finished, encoded;
    int64_t next_line;
} records;

typedef struct record {
    char *text; /* valid UTF-8, and writable; it lasts until the next record is read */
    int64_t line;
} record;

/* Takes over the descriptor. A null encoding is UTF-8. */
bool records_open(records *file, int descriptor, const char *name, const char *encoding,
                  GError **error);
void records_close(records *file);

/* False at the end, and on an error. */
bool records_next(records *file, record *out, GError **error);
