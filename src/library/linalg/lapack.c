#include "linalg/blas.h"

#include "base/matrix.h"

#include <cblas.h>
#include <lapacke.h>

bool bf_cholesky(int64_t n, double *a)
{
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, a, (int)n) == 0;
}

void bf_cholesky_solve(int64_t n, const double *factor, double *b)
{
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)n, factor, (int)n, b, 1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)n, factor, (int)n, b,
                1);
}

/* By halves, so that nearly all the work is in dtrmm: dtrtri is several times slower below a
 * thousand rows. */
static void invert_triangle(int n, double *a, int pitch)
{
    if (n <= 24) {
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', n, a, pitch);
        return;
    }
    int top = (n / 2 + 7) / 8 * 8, rest = n - top;
    double *corner = a + (int64_t)top * pitch, *last = corner + top;
    invert_triangle(top, a, pitch);
    invert_triangle(rest, last, pitch);
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, top, rest, -1, a,
                pitch, corner, pitch);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, top, rest, 1,
                last, pitch, corner, pitch);
}

void bf_cholesky_inverse_diagonal(int64_t n, double *factor, double *restrict diagonal)
{
    invert_triangle((int)n, factor, (int)n);
    bf_zero(diagonal, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            diagonal[j] += factor[i * n + j] * factor[i * n + j];
}

void bf_solve_rows(int64_t n, const double *factor, bool transposed, int64_t count, double *rows,
                   int64_t pitch)
{
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, transposed ? CblasNoTrans : CblasTrans,
                CblasNonUnit, (int)n, (int)count, 1, factor, (int)n, rows, (int)pitch);
}

void bf_cholesky_inverse(int64_t n, double *factor)
{
    invert_triangle((int)n, factor, (int)n);
    LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'U', (int)n, factor, (int)n);
}

bool bf_singular_rows(int64_t m, int64_t n, double *a, double *values, double *work)
{
    return LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'O', 'N', (int)n, (int)m, a, (int)n, values, NULL,
                               1, NULL, 1, work, (int)bf_singular_work(m, n)) == 0;
}
