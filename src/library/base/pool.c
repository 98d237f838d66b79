#include "base/pool.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

struct bf_block {
    struct bf_block *next;
};

double bf_memory_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

void *bf_allocate(bf_pool *pool, int64_t count, size_t size)
{
    if (!bf_ok(pool->error))
        return NULL;
    double wanted = (double)count * (double)size;
    bool huge = wanted >= 2 * HUGE_PAGE_BYTES;
    if (count < 0 || (huge && pool->bytes + wanted > bf_memory_bytes())) {
        bf_fail(pool->error, BENDFIT_ERROR_MEMORY,
                "this needs at least %.0f bytes of memory, and the machine has %.0f",
                pool->bytes + wanted, bf_memory_bytes());
        return NULL;
    }
    size_t bytes = (size_t)count * size;
    size_t alignment = huge ? HUGE_PAGE_BYTES : LINE_BYTES;
    struct bf_block *block = calloc(1, sizeof *block + alignment + bytes + LINE_BYTES);
    if (!block) {
        bf_fail(pool->error, BENDFIT_ERROR_MEMORY, "out of memory: %zu more bytes are needed",
                bytes);
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    pool->bytes += wanted;
    char *start = (char *)(block + 1);
    start += -(uintptr_t)start % alignment;
#ifdef MADV_HUGEPAGE
    /* Huge pages make first touch several times cheaper, and spare shuffled rows TLB misses. */
    if (huge)
        madvise(start, bytes, MADV_HUGEPAGE);
#endif
    return start;
}

double *bf_doubles(bf_pool *pool, int64_t count)
{
    return bf_allocate(pool, count, sizeof(double));
}

double *bf_copy_doubles(bf_pool *pool, const double *values, int64_t count)
{
    double *copy = bf_doubles(pool, count);
    return copy ? memcpy(copy, values, (size_t)count * sizeof *copy) : NULL;
}

char *bf_copy_text(bf_pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = bf_allocate(pool, (int64_t)size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *bf_print(bf_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = bf_vformat(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = bf_allocate(pool, (int64_t)size, 1);
    va_start(arguments, format);
    bf_vformat(text, text ? size : 0, format, arguments);
    va_end(arguments);
    return text;
}

void bf_pool_free(bf_pool *pool)
{
    while (pool->blocks) {
        struct bf_block *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
    pool->bytes = 0;
}

void bf_pool_absorb(bf_pool *pool, bf_pool *other)
{
    struct bf_block **end = &pool->blocks;
    while (*end)
        end = &(*end)->next;
    *end = other->blocks;
    pool->bytes += other->bytes;
    *other = (bf_pool){.error = other->error};
}
