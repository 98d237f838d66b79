#include "base/crew.h"

#include "base/size.h"

#include <omp.h>
#include <sched.h>
#include <time.h>

enum { YIELDS = 4000, NAP_NANOSECONDS = 100000 };
enum { EMPTY, POSTED, TAKEN, DISMISSED };

int bf_default_threads(void)
{
    return omp_in_parallel() ? 1 : omp_get_max_threads();
}

int bf_crew_size(const bf_crew *crew)
{
    return crew ? crew->size : 1;
}

bool bf_wait(int64_t round)
{
    if (round < BF_SPINS) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    } else if (round < BF_SPINS + YIELDS) {
        sched_yield();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
    return round >= BF_SPINS + YIELDS;
}

/* A seat starts with the index of its own number, so repeated work finds its data in cache. */
static void work(bf_crew *crew, const bf_post *order, int seat)
{
    order->task(order->argument, seat, seat);
    if (order->count <= crew->size)
        return;
    for (int64_t i; (i = atomic_fetch_add(&crew->next, 1)) < order->count;)
        order->task(order->argument, i, seat);
}

static bool take_and_work(bf_crew *crew, int seat)
{
    bf_post *order = &crew->posts[seat];
    int expected = POSTED;
    if (atomic_load_explicit(&order->state, memory_order_relaxed) != POSTED ||
        !atomic_compare_exchange_strong(&order->state, &expected, TAKEN))
        return false;
    work(crew, order, seat);
    atomic_store_explicit(&order->state, EMPTY, memory_order_release);
    return true;
}

void bf_crew_each_long(bf_crew *crew, int64_t count, bf_task *task, void (*idle)(void *argument),
                       void *argument)
{
    int seats = (int)bf_min(count, bf_crew_size(crew));
    if (seats <= 1) {
        for (int64_t i = 0; i < count; i++)
            task(argument, i, 0);
        return;
    }
    if (count > seats)
        atomic_store(&crew->next, seats);
    for (int seat = seats - 1; seat >= 0; seat--) {
        bf_post *order = &crew->posts[seat];
        order->task = task;
        order->argument = argument;
        order->count = count;
        atomic_store_explicit(&order->state, POSTED, memory_order_release);
    }
    work(crew, &crew->posts[0], 0);
    /* Taking back what nobody has started keeps a busy machine from stalling the fit. */
    for (int seat = 1; seat < seats; seat++)
        take_and_work(crew, seat);
    for (int seat = 1; seat < seats; seat++)
        for (int64_t round = 0; atomic_load(&crew->posts[seat].state) != EMPTY; round++)
            if (bf_wait(round) && idle)
                idle(argument);
}

void bf_crew_each(bf_crew *crew, int64_t count, bf_task *task, void *argument)
{
    bf_crew_each_long(crew, count, task, NULL, argument);
}

bool bf_crew_join(bf_crew *crew)
{
    /* This holds an OpenMP build of OpenBLAS to one thread, and ends with the region. */
    omp_set_num_threads(1);
    int seat = omp_get_thread_num();
    if (seat == 0) {
        crew->size = omp_get_num_threads();
        return true;
    }
    for (int64_t round = 0; atomic_load(&crew->posts[seat].state) != DISMISSED; round++) {
        if (take_and_work(crew, seat))
            round = 0;
        else
            bf_wait(round);
    }
    return false;
}

void bf_crew_dismiss(bf_crew *crew)
{
    for (int seat = 1; seat < crew->size; seat++)
        atomic_store(&crew->posts[seat].state, DISMISSED);
}
