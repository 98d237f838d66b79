/* A least-squares problem, whose rows are made on demand, and its results. */
#pragma once

#include "linalg/triangle.h"

typedef struct bf_least_squares {
    int64_t rows, terms, targets; /* the rows of this process */
    /* Writes one row of [A Y]. Threads may call it at once, each with its own scratch. */
    void (*fill)(const void *source, int64_t row, double *out, double *scratch);
    const void *source;
    int64_t scratch; /* doubles */
    double ridge;
    int64_t free_terms; /* so many leading terms bear no ridge */
    double cutoff;      /* singular values below this times the largest count as zero */

    double *solution; /* terms x targets */
    /* After a stop, the solution uses only some terms and rows, and what follows is not set. */
    bool cut_short;
    bool by_dgelsd;
    int64_t rank;
    double largest, smallest;          /* singular values; without dgelsd, estimates */
    bf_triangle triangle;              /* without values if there were too few rows to need one */
    struct bf_least_squares *narrowed; /* then, with a ridge, the same fit in fewer terms */
} bf_least_squares;

/* A stride that, counting round and round, comes to each of so many places once, and whose first
 * few are spread over all of them. */
int64_t bf_spreading_stride(int64_t count);
