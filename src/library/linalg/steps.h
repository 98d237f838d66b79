/* The steps of a least-squares solution, for least_squares.c and each other. */
#pragma once

#include "linalg/problem.h"

static inline int64_t bf_width_of(const bf_least_squares *problem)
{
    return problem->terms + problem->targets;
}

/* The work of writing one row and folding it into the triangle. */
static inline double bf_row_work(const bf_least_squares *problem)
{
    double terms = (double)problem->terms;
    return terms * (terms + 2 * (double)problem->targets) + 30 * (double)bf_width_of(problem);
}

/* The work of dgelsd on so many rows; nothing interrupts it. */
static inline double bf_dgelsd_work(const bf_least_squares *problem, int64_t rows)
{
    return 4 * (double)rows * (double)rows * (double)bf_width_of(problem);
}

/* About half a second, or 1,140 terms. */
static inline bool bf_suits_dgelsd(const bf_least_squares *problem, int64_t rows)
{
    return bf_dgelsd_work(problem, rows) <= 6e9;
}

/* reduction.c */

/* A strip of a problem's rows, and the room to write one of them. */
typedef struct bf_reader {
    const bf_least_squares *problem;
    bf_strip strip;
    double *row, *scratch;
} bf_reader;

bf_reader bf_new_reader(bf_pool *pool, const bf_least_squares *problem, int64_t most_rows);

/* For each i of the range, the strip gets row i * stride, counting round and round the rows. */
void bf_read_strip(bf_reader *reader, bf_range range, int64_t stride);

/* Makes the problem's triangle. If that is cut short, each process has a triangle of some rows. */
void bf_reduce(bf_meter *meter, bf_pool *pool, bf_least_squares *problem);

/* Folds in a ridge of root^2 on every term. */
void bf_add_ridge(bf_meter *meter, const bf_least_squares *problem, double root);

/* shortest.c */

/* From the first `rows` rows of [A Y], or of its triangle. Both are column-major and are destroyed,
 * and `y` has room for as many rows as there are terms. */
void bf_solve_by_dgelsd(bf_error *error, bf_least_squares *problem, bf_strip a, bf_strip y);

/* From the triangle, which may gain a small ridge. */
void bf_solve_triangle(bf_meter *meter, bf_least_squares *problem);

/* salvage.c */

/* A quick solution after a stop: from the triangle so far or, if there is none, from the rows. */
void bf_salvage(const bf_job *job, bf_least_squares *problem);
