/* Brings rows to a tile, in their own order or shuffled. Each thread has a feed of its own. */
#pragma once

#include "engine/samples.h"
#include "linalg/products.h"
#include "simd/kernels.h"

typedef struct bf_feed {
    const bf_rows *rows;
    const bf_kernels *kernels;
    /* The numbers of the rows at some places of one shuffle. */
    uint32_t *numbers, key;
    bf_range known;
} bf_feed;

/* For ranges of at most `most` rows. */
bf_feed bf_feed_new(const bf_job *job, bf_pool *pool, const bf_rows *rows, int64_t most);

/* The rows where they lie or, if they are scattered, copied into `room`. */
bf_operand bf_feed_rows(bf_feed *feed, bf_shuffle shuffle, bf_range places, bf_real *room);

/* Asks memory for one half, 0 or 1, of some shuffled rows that will be wanted soon: the processor
 * drops requests that come too thick. Places past the end are passed over. */
void bf_feed_ahead(bf_feed *feed, bf_shuffle shuffle, bf_range places, int half);
