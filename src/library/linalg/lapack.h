/* Factorisations through LAPACKE. A symmetric n x n matrix is held in its row-major lower
 * triangle, which is LAPACK's upper one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Replaces a by L, with a = L L'. False if it is not positive definite. */
bool bf_cholesky(int64_t n, double *a);

/* Replaces b by the solution of L L' x = b. */
void bf_cholesky_solve(int64_t n, const double *factor, double *b);

/* The diagonal of (L L')^-1. Destroys the factor. */
void bf_cholesky_inverse_diagonal(int64_t n, double *factor, double *diagonal);
