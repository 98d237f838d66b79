/* All of the library's memory comes from pools, whose blocks are freed together. */
#pragma once

#include "base/error.h"
#include "base/real.h"

typedef struct bf_pool {
    bf_error *error;
    struct bf_block *blocks;
    double bytes;
} bf_pool;

/* Zeroed memory on a cache line, with one spare line after it. Returns null, with an error, if it
 * cannot be had or if there is an error already. */
__attribute__((malloc)) void *bf_allocate(bf_pool *pool, int64_t count, size_t size);

static inline bf_real *bf_reals(bf_pool *pool, int64_t count)
{
    return bf_allocate(pool, count, sizeof(bf_real));
}

double *bf_doubles(bf_pool *pool, int64_t count);
double *bf_copy_doubles(bf_pool *pool, const double *values, int64_t count);
char *bf_copy_text(bf_pool *pool, const char *text);
__attribute__((format(printf, 2, 3))) char *bf_print(bf_pool *pool, const char *format, ...);
void bf_pool_free(bf_pool *pool);

/* Takes over the blocks of another pool, which is left empty. */
void bf_pool_absorb(bf_pool *pool, bf_pool *other);

/* A pool that is freed when its variable goes out of scope. */
#define bf_local_pool __attribute__((cleanup(bf_pool_free))) bf_pool

/* The machine's physical memory. A pool never grows past it. */
double bf_memory_bytes(void);
