/* Sizes, and the library's limits on them. Within the limits every BLAS dimension fits an int and
 * every row number fits 32 bits. */
#pragma once

#include "base/real.h"

#include <stdint.h>

#define BF_MAX_ROWS INT64_C(2000000000)
#define BF_MAX_COLUMNS INT64_C(1000000)
#define BF_MAX_PARAMETERS INT64_C(50000000)
#define BF_MAX_FILE_BYTES INT64_C(4000000000)

/* Reals in the widest vector, and in a cache line. */
#define BF_LANES BF_BY_PRECISION(8, 16)
#define BF_CACHE_LINE BF_BY_PRECISION(8, 16)

#define BF_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t bf_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t bf_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t bf_clamp(int64_t value, int64_t low, int64_t high)
{
    return bf_max(low, bf_min(value, high));
}

static inline int64_t bf_divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

/* Rounded up to whole vectors. */
static inline int64_t bf_padded(int64_t count)
{
    return bf_divide_up(count, BF_LANES) * BF_LANES;
}

typedef struct bf_range {
    int64_t first, count;
} bf_range;

/* One of `parts` nearly equal ranges that cover [0, total). */
static inline bf_range bf_part(int64_t total, int64_t parts, int64_t index)
{
    int64_t first = total * index / parts;
    return (bf_range){first, total * (index + 1) / parts - first};
}
