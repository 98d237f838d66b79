/* The one hook that sums over processes, and the agreement that keeps them in step. */
#pragma once

#include "base/job.h"

typedef struct bf_processes {
    bendfit_sum_callback *sum; /* null for a single process */
    void *user;
    int rank, count;
    bool closed; /* all know of an error, and none will sum again */
} bf_processes;

/* Tells all processes of any error or stop, and returns whether there is no error. Every sum
 * begins with this and every call ends with it, so a process that fails and returns always meets
 * the others at their next sum. */
bool bf_agree(const bf_job *job);

/* Replaces each value by its sum over the processes. */
void bf_sum_over_processes(const bf_job *job, double *values, int64_t count);

static inline void bf_sum(const bf_job *job, double *values, int64_t count)
{
    if (job->processes)
        bf_sum_over_processes(job, values, count);
}

/* With the processes' items in the order of their ranks: where this one's `count` begin, and how
 * many there are in all. */
int64_t bf_items_before(const bf_job *job, int64_t count, int64_t *total);

static inline int bf_rank(const bf_job *job)
{
    return job->processes ? job->processes->rank : 0;
}

static inline int bf_ranks(const bf_job *job)
{
    return job->processes ? job->processes->count : 1;
}
