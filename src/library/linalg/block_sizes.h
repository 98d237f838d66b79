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

/* ---- Tiles, and blocks of small batches ---- */

enum { BF_MOST_TILE_ROWS = 256, BF_MOST_TILE_VALUES = 1 << 20 };

enum {
    /* A tile has as many rows as keep its values within this. But it needs enough rows to pay for
     * reading the weights: more if a row's values are not narrow, and more again if the weights
     * overflow the second-level cache. */
    BF_FIRST_LEVEL_VECTORS = 528,
    BF_NARROW_VECTORS = 32,
    BF_SECOND_LEVEL_VECTORS = 8192,
};

/* The numbers of rows that depend on whether each product must first pack its operands. */
typedef struct bf_block_sizes {
    int64_t narrow_tile, wide_tile, large_tile; /* the fewest, in the three cases above */
    int64_t block, most_blocked_batch;          /* larger batches are faster one by one */
} bf_block_sizes;

static inline bf_block_sizes bf_block_sizes_in_use(void)
{
    static const bf_block_sizes small_kernels = {32, 64, 256, 12, 2};
    static const bf_block_sizes packing = {64, 64, 128, 16, 4};
    return bf_has_small_kernels() ? small_kernels : packing;
}

/* ---- Threads ---- */

/* A part of a batch must outweigh handing it over, and adding its gradient to the others. */
enum {
    BF_PART_WORK = 150000,
    BF_HALF_ROWS = 24,  /* the least in each of two parts, */
    BF_PART_ROWS = 256, /* and in each of more */
    BF_MOST_PART_SUMS = 1 << 24,
};

/* A slice of the units must outweigh its messages. */
enum {
    BF_WORK_FOR_TWO_SLICES = 40000,
    BF_VECTORS_FOR_TWO_SLICES = 6,
    BF_WORK_PER_SLICE = 400000,
    BF_VECTORS_PER_SLICE = 16,
};
