#include "base/meter.h"

#include <math.h>

static const int64_t GRANTED_WORK = 4 * BF_POLL_WORK;

static void poll(bf_meter *meter, int64_t done)
{
    meter->polled = done;
    bf_poll_within(meter->job, fmin(1, (double)done / meter->total));
}

bool bf_may_work(bf_meter *meter, int seat, double work)
{
    int64_t done = atomic_fetch_add(&meter->asked, (int64_t)work), after = done + (int64_t)work;
    if (after > GRANTED_WORK && !bf_refused(meter)) {
        if (seat == 0 && after - meter->polled >= BF_POLL_WORK)
            poll(meter, done);
        if (atomic_load(&meter->job->watch->wanted) || bf_stopped(meter->job))
            atomic_store(&meter->refused, true);
    }
    return !bf_refused(meter);
}

bool bf_cut_short(bf_meter *meter)
{
    double refusals = bf_refused(meter);
    bf_sum(meter->job, &refusals, 1);
    atomic_store(&meter->refused, refusals > 0);
    return refusals > 0;
}

typedef struct metered {
    bf_meter *meter;
    bf_task *task;
    void *argument;
} metered;

static void run_task(void *argument, int64_t index, int seat)
{
    const metered *all = argument;
    all->task(all->argument, index, seat);
}

static void keep_polling(void *argument)
{
    bf_meter *meter = ((const metered *)argument)->meter;
    int64_t asked = atomic_load(&meter->asked);
    if (asked > GRANTED_WORK && asked - meter->polled >= BF_POLL_WORK)
        poll(meter, asked);
}

void bf_meter_each(bf_meter *meter, int64_t count, bf_task *task, void *argument)
{
    bf_crew_each_long(meter->job->crew, count, run_task, keep_polling,
                      &(metered){meter, task, argument});
}
