/* Threads. A whole library call is one OpenMP region: the calling thread runs ordinary serial
 * code and hands out tasks, which costs a few cache misses where a region each would cost a system
 * call. Work is cut up by its shape and never by the crew's size, so results keep their bits. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Tasks that run at the same time have different seats, below bf_crew_size. Seat 0 is the calling
 * thread. */
typedef void bf_task(void *argument, int64_t index, int seat);

enum { BF_MAX_THREADS = 128 };

/* One thread's mailbox, on cache lines of its own. */
typedef struct bf_post {
    _Alignas(128) atomic_int state;
    bf_task *task;
    void *argument;
    int64_t count;
} bf_post;

/* Only crew.c looks inside. It starts as zeros. */
typedef struct bf_crew {
    int size;
    _Alignas(128) atomic_llong next; /* the first index that no seat has drawn */
    bf_post posts[BF_MAX_THREADS];
} bf_crew;

/* As many threads as the host's OpenMP settings give a new region. */
int bf_default_threads(void);

/* Every thread of a region joins. The calling thread gets true at once, and must later dismiss the
 * others, which do its tasks until then and get false. */
bool bf_crew_join(bf_crew *crew);
void bf_crew_dismiss(bf_crew *crew);

/* A null crew is the calling thread alone. */
int bf_crew_size(const bf_crew *crew);

/* Runs task for each index below count, and returns when all are done. The first index that a seat
 * gets is its own number. */
void bf_crew_each(bf_crew *crew, int64_t count, bf_task *task, void *argument);

/* The same for long tasks: the calling thread calls `idle` while it waits for the others. */
void bf_crew_each_long(bf_crew *crew, int64_t count, bf_task *task, void (*idle)(void *argument),
                       void *argument);

/* One round of waiting for another thread. It spins for BF_SPINS rounds, then yields, then sleeps.
 * Returns whether it slept. */
enum { BF_SPINS = 2000 };
bool bf_wait(int64_t round);
