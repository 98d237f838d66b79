/* Long work that is done in pieces. A meter counts them in multiply-adds, polls as they mount up,
 * and refuses the rest after a stop. The first few hundredths of a second are always granted, so
 * short work neither calls back nor is ever cut short. */
#pragma once

#include "base/processes.h"

/* The counts start as zeros. */
typedef struct bf_meter {
    const bf_job *job;
    double total; /* roughly all of the work; it only scales the fraction shown */
    atomic_llong asked;
    int64_t polled;
    atomic_bool refused;
} bf_meter;

/* Whether to do the next piece. Any seat may ask. Each process answers for itself, so the answer
 * must not decide whether a sum over processes takes place. */
bool bf_may_work(bf_meter *meter, int seat, double work);

/* Whether this process has been refused a piece. */
static inline bool bf_refused(const bf_meter *meter)
{
    return atomic_load_explicit(&meter->refused, memory_order_relaxed);
}

/* Whether any process has; all of them ask at once, and from then on refuse alike. */
bool bf_cut_short(bf_meter *meter);

/* As bf_crew_each, but the calling thread goes on polling while it waits for the others. */
void bf_meter_each(bf_meter *meter, int64_t count, bf_task *task, void *argument);
