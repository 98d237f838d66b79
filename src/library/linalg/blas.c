/* A row-major matrix is its transpose in column-major order, so every call swaps its operands. */
#include "linalg/blas.h"

#include <cblas.h>

void bf_combine_columns(int64_t m, int64_t n, int64_t k, bf_operand a, const double *b, double *c)
{
    if (n == 1)
        bf_matrix_vector(m, k, a, b, c);
    else
        bf_product(m, n, k, a, (bf_operand){b, n}, c, n);
}

void bf_add_column_gram(int64_t n, int64_t k, bf_operand a, double *c)
{
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)n, (int)k, 1, a.data, (int)a.pitch, 1,
                c, (int)n);
}

void bf_add_single_gram(int64_t n, int64_t k, bf_operand a, double *c, float *room)
{
    float *rounded = room, *product = room + k * a.pitch;
    for (int64_t i = 0; i < k * a.pitch; i++)
        rounded[i] = (float)a.data[i];
    cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)n, (int)k, 1, rounded, (int)a.pitch,
                0, product, (int)n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            c[i * n + j] += product[i * n + j];
}

void bf_row_gram(int64_t n, int64_t k, bf_operand a, bf_range rows, double *c)
{
    const double *own = a.data + rows.first * a.pitch;
    c += rows.first * n;
    if (rows.first > 0)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)rows.first, (int)rows.count,
                    (int)k, 1, a.data, (int)a.pitch, own, (int)a.pitch, 0, c, (int)n);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)rows.count, (int)k, 1, own,
                (int)a.pitch, 0, c + rows.first, (int)n);
}
