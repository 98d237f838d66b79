/* The products that training needs, through OpenBLAS, in either precision: dgemm below stands for
 * sgemm too. Matrices are row-major. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

/* Where a matrix starts, and the distance between its rows. */
typedef struct bf_operand {
    const bf_real *data;
    int64_t pitch;
} bf_operand;

/* c = a b, where a is m x k and b is k x n. One row goes by dgemv. */
void bf_product(int64_t m, int64_t n, int64_t k, bf_operand a, bf_operand b, bf_real *c,
                int64_t c_pitch);

/* y += x b, where b is k x n, by dgemv. */
void bf_add_row_product(int64_t n, int64_t k, const bf_real *x, bf_operand b, bf_real *y);

/* c = factor a' b, plus c if `add`, where a is k x m and b is k x n. One row goes by dger. */
void bf_cross_product(int64_t m, int64_t n, int64_t k, bf_real factor, bf_operand a, bf_operand b,
                      bool add, bf_real *c, int64_t c_pitch);

/* y = a x, where a is m x n. */
void bf_matrix_vector(int64_t m, int64_t n, bf_operand a, const bf_real *x, bf_real *y);

double bf_dot(const bf_real *x, const bf_real *y, int64_t count);
