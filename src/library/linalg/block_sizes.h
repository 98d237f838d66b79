/* Every size by which training's work is cut up. They come from profiles, and change results only
 * by rounding. Memory is counted in vectors of BF_LANES, and work in multiply-adds of doubles, so
 * one number serves both precisions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* ---- Products ---- */

/* On AVX-512, OpenBLAS takes small products through kernels that pack nothing and run near the
 * processor's peak. Its large products reach three quarters of that. */
bool bf_has_small_kernels(void);

enum {
    BF_SMALL_PRODUCT = 1000000, /* the most m n k that they take */
    BF_KERNEL_ROWS = 6,         /* that they work on at once */
    BF_BLOCK_VECTORS = 8,       /* a larger product is cut so that this much of b, */
    BF_BLOCK_DEPTH = 64,        /* in this many rows, stays in the first-level cache */
};

/* ---- Tiles ---- */

enum { BF_MOST_TILE_ROWS = 256, BF_MOST_TILE_VALUES = 1 << 20 };

typedef struct bf_block_sizes {
    /* A tile has as many rows as keep its values within this. */
    int64_t first_level;
    /* But it needs enough rows to pay for reading the weights: more if a row's values are not
     * narrow, and more again if the weights overflow the second-level cache. */
    int64_t narrow_tile_rows, narrow_vectors, wide_tile_rows, second_level, large_tile_rows;
} bf_block_sizes;

static inline bf_block_sizes bf_block_sizes_in_use(void)
{
    static const bf_block_sizes small_kernels = {528, 32, 32, 64, 8192, 128};
    static const bf_block_sizes packing = {528, 32, 32, 64, 8192, 128};
    return bf_has_small_kernels() ? small_kernels : packing;
}

/* ---- Blocks of small batches ---- */

enum { BF_BLOCK_ROWS = 12, BF_MOST_BLOCKED_BATCH = 4 };

/* ---- Threads ---- */

/* A part of a batch must outweigh handing it over, and adding its gradient to the others. */
enum {
    BF_PART_WORK = 200000,
    BF_HALF_ROWS = 24,  /* the least in each of two parts, */
    BF_PART_ROWS = 256, /* and in each of more */
    BF_MOST_PART_SUMS = 1 << 24,
};

/* A slice of the units must outweigh its messages. */
enum {
    BF_WORK_FOR_TWO_SLICES = 60000,
    BF_VECTORS_FOR_TWO_SLICES = 6,
    BF_WORK_PER_SLICE = 400000,
    BF_VECTORS_PER_SLICE = 16,
};
