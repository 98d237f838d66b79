/* A row-major matrix is its transpose in column-major order, so every call swaps its operands. */
#include "linalg/blas.h"

#include "base/matrix.h"

#include <cblas.h>

/* On AVX-512, OpenBLAS takes products up to this many multiply-adds through kernels that pack
 * nothing and run near the processor's peak. Its large products reach three quarters of that. */
enum { SMALL_PRODUCT = 1000000, BLOCK_COLUMNS = 64, BLOCK_DEPTH = 64 };

static bool has_small_kernels(void)
{
    const char *core = openblas_get_corename();
    return strcmp(core, "SkylakeX") == 0 || strcmp(core, "Cooperlake") == 0 ||
           strcmp(core, "SapphireRapids") == 0;
}

typedef struct product {
    int64_t m, n, k;
    double factor;
    bf_operand a, b;
    bool crossed, add; /* crossed: a is stored transposed */
    double *c;
    int64_t c_pitch;
} product;

static inline void multiply(product p)
{
    cblas_dgemm(CblasColMajor, CblasNoTrans, p.crossed ? CblasTrans : CblasNoTrans, (int)p.n,
                (int)p.m, (int)p.k, p.factor, p.b.data, (int)p.b.pitch, p.a.data, (int)p.a.pitch,
                p.add ? 1 : 0, p.c, (int)p.c_pitch);
}

/* Cuts a large product into small ones, each with a block of b that fits the first-level cache. */
static void multiply_in_blocks(const product *whole)
{
    int64_t depth = bf_divide_up(whole->k, bf_divide_up(whole->k, BLOCK_DEPTH));
    const int64_t kernel_rows = 6;
    int64_t height = SMALL_PRODUCT / (BLOCK_COLUMNS * BLOCK_DEPTH) / kernel_rows * kernel_rows;
    for (int64_t i = 0; i < whole->m; i += height)
        for (int64_t l = 0; l < whole->k; l += depth)
            for (int64_t j = 0; j < whole->n; j += BLOCK_COLUMNS) {
                product block = *whole;
                block.m = bf_min(height, whole->m - i);
                block.n = bf_min(BLOCK_COLUMNS, whole->n - j);
                block.k = bf_min(depth, whole->k - l);
                block.a.data += block.crossed ? l * block.a.pitch + i : i * block.a.pitch + l;
                block.b.data += l * block.b.pitch + j;
                block.c += i * block.c_pitch + j;
                block.add |= l > 0;
                multiply(block);
            }
}

static inline void multiply_any(product p)
{
    if (p.m * p.n * p.k > SMALL_PRODUCT && has_small_kernels())
        multiply_in_blocks(&p);
    else
        multiply(p);
}

void bf_product(int64_t m, int64_t n, int64_t k, bf_operand a, bf_operand b, double *c,
                int64_t c_pitch)
{
    if (m > 1) {
        multiply_any((product){m, n, k, 1, a, b, false, false, c, c_pitch});
        return;
    }
    /* Some releases multiply the old contents by beta = 0, which keeps a NaN. */
    bf_zero(c, n);
    bf_add_row_product(n, k, a.data, b, c);
}

void bf_add_row_product(int64_t n, int64_t k, const double *x, bf_operand b, double *y)
{
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)n, (int)k, 1, b.data, (int)b.pitch, x, 1, 1, y,
                1);
}

void bf_cross_product(int64_t m, int64_t n, int64_t k, double factor, bf_operand a, bf_operand b,
                      bool add, double *c, int64_t c_pitch)
{
    if (k > 1) {
        multiply_any((product){m, n, k, factor, a, b, true, add, c, c_pitch});
        return;
    }
    if (!add)
        bf_zero(c, (m - 1) * c_pitch + n);
    cblas_dger(CblasColMajor, (int)n, (int)m, factor, b.data, 1, a.data, 1, c, (int)c_pitch);
}

void bf_matrix_vector(int64_t m, int64_t n, bf_operand a, const double *x, double *y)
{
    bf_zero(y, m);
    cblas_dgemv(CblasColMajor, CblasTrans, (int)n, (int)m, 1, a.data, (int)a.pitch, x, 1, 1, y, 1);
}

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

double bf_dot(const double *x, const double *y, int64_t count)
{
    return cblas_ddot((int)count, x, 1, y, 1);
}
