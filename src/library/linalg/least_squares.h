/* Minimises |A c - Y|^2 + ridge |c|^2. Blocks of the rows of [A Y] are folded into one triangle by
 * QR (Demmel, Grigori, Hoemmen and Langou 2012), and dgelsd solves the triangle, so memory does not
 * grow with rows and a deficient rank gives the shortest solution. */
#pragma once

#include "base/pool.h"
#include "base/processes.h"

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
    int64_t rank;
    double largest, smallest; /* singular values */
    double *triangle;         /* null if there were too few rows to need one */
} bf_least_squares;

/* The results belong to the pool. */
bool bf_solve_least_squares(const bf_job *job, bf_pool *pool, bf_least_squares *problem);

/* Replaces b by (A'A + ridge)^-1 b. The rank must be full. */
void bf_solve_normal_equations(const bf_least_squares *problem, double *b);

/* The leverage of rows 0, stride, 2 stride, ...: a row's residual over one minus its leverage is
 * the residual that it would have had if left out. Destroys the triangle. */
bool bf_leverages(const bf_job *job, bf_least_squares *problem, int64_t count, int64_t stride,
                  double *leverages);
