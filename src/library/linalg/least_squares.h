/* Minimises |A c - Y|^2 + ridge |c|^2. Blocks of the rows of [A Y] are folded into one triangle by
 * QR, so memory does not grow with rows, and a deficient rank gives the shortest solution. dgelsd
 * solves the triangle unless that would take too long to wait for after a stop. */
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

/* It polls through the whole of the job. The results belong to the pool. */
bool bf_solve_least_squares(const bf_job *job, bf_pool *pool, bf_least_squares *problem);

/* A stride that, counting round and round, comes to each of so many places once, and whose first
 * few are spread over all of them. */
int64_t bf_spreading_stride(int64_t count);

/* Replaces b by (A'A + ridge)^-1 b. There must be a triangle, of full rank. */
void bf_solve_normal_equations(const bf_least_squares *problem, double *b);

/* The leverage of rows 0, stride, 2 stride, ...: a row's residual over one minus its leverage is
 * the residual that it would have had if left out. Those that a stop leaves unknown are 1. Destroys
 * the triangle. */
bool bf_leverages(const bf_job *job, bf_least_squares *problem, int64_t count, int64_t stride,
                  double *leverages);
