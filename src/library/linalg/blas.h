/* Matrix products through OpenBLAS, and factorisations through LAPACKE. Matrices are row-major, and
 * a symmetric one is held in its lower triangle, which is LAPACK's upper one. */
#pragma once

#include "bendfit.h"
#include "linalg/products.h"

/* c = a b for unpadded b and c, which may well be single columns. */
void bf_combine_columns(int64_t m, int64_t n, int64_t k, bf_operand a, const double *b, double *c);

/* The lower triangle of the n x n matrix c gains a' a, where a is k x n. */
void bf_add_column_gram(int64_t n, int64_t k, bf_operand a, double *c);

/* The same with the product in single precision, in room for k pitches and n x n floats. */
void bf_add_single_gram(int64_t n, int64_t k, bf_operand a, double *c, float *room);

/* These rows of the lower triangle of the n x n matrix c become those of a a', where a is n x k. */
void bf_row_gram(int64_t n, int64_t k, bf_operand a, bf_range rows, double *c);

/* Replaces a by L, with a = L L'. False if it is not positive definite. */
bool bf_cholesky(int64_t n, double *a);

/* Replaces b by the solution of L L' x = b. */
void bf_cholesky_solve(int64_t n, const double *factor, double *b);

/* Replaces each of `count` rows b, `pitch` apart, by L^-1 b or, if `transposed`, by L'^-1 b. */
void bf_solve_rows(int64_t n, const double *factor, bool transposed, int64_t count, double *rows,
                   int64_t pitch);

/* Replaces the factor by the lower triangle of (L L')^-1. */
void bf_cholesky_inverse(int64_t n, double *factor);

/* The diagonal of (L L')^-1. Replaces the factor by L^-1. */
void bf_cholesky_inverse_diagonal(int64_t n, double *factor, double *diagonal);

/* Replaces the m rows of a, which has at least as many columns, by its right singular vectors, and
 * writes the m singular values, largest first. False if that fails. */
bool bf_singular_rows(int64_t m, int64_t n, double *a, double *values, double *work);

static inline int64_t bf_singular_work(int64_t m, int64_t n)
{
    return m * (2 * m + 80) + 8 * n;
}

/* Between these two calls OpenBLAS stays on the calling thread. They nest, and any thread may make
 * them. bf_blas_enter returns whether several threads may call OpenBLAS at once. */
bool bf_blas_enter(void);
void bf_blas_leave(void);

/* Whether dgemv of this size needs neither call: it uses no threads and no shared buffer. */
static inline bool bf_blas_unguarded(int64_t m, int64_t n)
{
    return m * n < 9216 && m + n < 224;
}

void bf_blas_describe(bendfit_platform *platform);
