/* A record split into cells. */
#pragma once

#include <csv.h>
#include <glib.h>
#include <stdbool.h>

typedef struct cells {
    char **items; /* trimmed and unquoted */
    int count;
    int filled; /* the count without empty cells at the end */
    int capacity;
    struct csv_parser parser;
    char *free_space;
} cells;

void cells_init(cells *row);
void cells_clear(cells *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cells, cells_clear)

/* The cells take over the text's memory. A space as separator stands for any run of blanks. */
void cells_split(cells *row, char *text, char separator);
