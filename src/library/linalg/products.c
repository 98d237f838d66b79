/* A row-major matrix is its transpose in column-major order, so every call swaps its operands. */
#include "linalg/products.h"

#include "base/matrix.h"
#include "linalg/block_sizes.h"

#include <cblas.h>

#define BLAS(name) BF_BY_PRECISION(cblas_d##name, cblas_s##name)

typedef struct product {
    int64_t m, n, k;
    bf_real factor;
    bf_operand a, b;
    bool crossed, add; /* crossed: a is stored transposed */
    bf_real *c;
    int64_t c_pitch;
} product;

static inline void multiply(product p)
{
    BLAS(gemm)
    (CblasColMajor, CblasNoTrans, p.crossed ? CblasTrans : CblasNoTrans, (int)p.n, (int)p.m,
     (int)p.k, p.factor, p.b.data, (int)p.b.pitch, p.a.data, (int)p.a.pitch, p.add ? 1.0F : 0.0F,
     p.c, (int)p.c_pitch);
}

/* Cuts a large product into small ones, each with a block of b that fits the first-level cache. */
static void multiply_in_blocks(const product *whole)
{
    int64_t depth = bf_divide_up(whole->k, bf_divide_up(whole->k, BF_BLOCK_DEPTH));
    int64_t width = (int64_t)BF_BLOCK_VECTORS * BF_LANES;
    int64_t height = BF_SMALL_PRODUCT / (width * BF_BLOCK_DEPTH) / BF_KERNEL_ROWS * BF_KERNEL_ROWS;
    for (int64_t i = 0; i < whole->m; i += height)
        for (int64_t l = 0; l < whole->k; l += depth)
            for (int64_t j = 0; j < whole->n; j += width) {
                product block = *whole;
                block.m = bf_min(height, whole->m - i);
                block.n = bf_min(width, whole->n - j);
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
    if (p.m * p.n * p.k > BF_SMALL_PRODUCT && bf_has_small_kernels())
        multiply_in_blocks(&p);
    else
        multiply(p);
}

void bf_product(int64_t m, int64_t n, int64_t k, bf_operand a, bf_operand b, bf_real *c,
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

void bf_add_row_product(int64_t n, int64_t k, const bf_real *x, bf_operand b, bf_real *y)
{
    BLAS(gemv)(CblasColMajor, CblasNoTrans, (int)n, (int)k, 1, b.data, (int)b.pitch, x, 1, 1, y, 1);
}

void bf_cross_product(int64_t m, int64_t n, int64_t k, bf_real factor, bf_operand a, bf_operand b,
                      bool add, bf_real *c, int64_t c_pitch)
{
    if (k > 1) {
        multiply_any((product){m, n, k, factor, a, b, true, add, c, c_pitch});
        return;
    }
    if (!add)
        bf_zero(c, (m - 1) * c_pitch + n);
    BLAS(ger)(CblasColMajor, (int)n, (int)m, factor, b.data, 1, a.data, 1, c, (int)c_pitch);
}

void bf_matrix_vector(int64_t m, int64_t n, bf_operand a, const bf_real *x, bf_real *y)
{
    bf_zero(y, m);
    BLAS(gemv)(CblasColMajor, CblasTrans, (int)n, (int)m, 1, a.data, (int)a.pitch, x, 1, 1, y, 1);
}

double bf_dot(const bf_real *x, const bf_real *y, int64_t count)
{
    return BLAS(dot)((int)count, x, 1, y, 1);
}
