/* The rows that lie nearest to one of them. */
#pragma once

#include "engine/samples.h"

enum { BF_MOST_NEIGHBOURS = 8 };

typedef struct bf_neighbours {
    int count;
    int64_t places[BF_MOST_NEIGHBOURS]; /* among the rows, nearest first */
} bf_neighbours;

/* At most `count` of the rows whose inputs differ from these. */
bf_neighbours bf_find_neighbours(const bf_rows *rows, const double *inputs, int count);
