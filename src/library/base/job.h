/* What every step of a library call needs: its error, threads, kernels, fellow processes, and the
 * watch that may end it early. */
#pragma once

#include "base/crew.h"
#include "base/error.h"

#include <stdatomic.h>

typedef enum bf_stop {
    BF_RUNNING,
    BF_STOP_CANCELLED,
    BF_STOP_TIME,
    BF_STOP_EPOCHS,
    BF_STOP_CONVERGED,
    BF_STOP_PATIENCE,
} bf_stop;

typedef struct bf_watch {
    bendfit_progress_callback *callback;
    void *user;
    double started, time_limit; /* a limit of 0 is none */
    atomic_int wanted;          /* a bf_stop that this process asks for */
    atomic_int agreed;          /* one that all processes know of */
    /* The present stage, and the part of the whole that it takes. */
    const char *stage;
    double stage_start, stage_length;
} bf_watch;

typedef struct bf_processes {
    bendfit_sum_callback *sum; /* null for a single process */
    void *user;
    int rank, count;
    bool closed; /* all know of an error, and none will sum again */
} bf_processes;

typedef struct bf_job {
    bf_error *error;
    bf_crew *crew;
    const struct bf_kernels *kernels;
    bf_processes *processes; /* null for a single process */
    bf_watch *watch;
    bool silent; /* not on the calling thread, so it may not call back */
} bf_job;

double bf_seconds(void);
const char *bf_stop_name(bf_stop stop);

/* Whether polling can have any effect. */
static inline bool bf_watched(const bf_job *job)
{
    return job->watch->callback || job->watch->time_limit > 0;
}

/* Reports progress through the present stage, and looks at the clock. */
void bf_poll(const bf_job *job, bendfit_progress progress);

/* Begins a stage that ends at this fraction of the whole call. */
void bf_begin_stage(const bf_job *job, const char *stage, double end);

/* BF_RUNNING, or why the call must end early. All processes get the same answer. */
static inline bf_stop bf_stopped(const bf_job *job)
{
    return (bf_stop)atomic_load_explicit(job->processes ? &job->watch->agreed : &job->watch->wanted,
                                         memory_order_relaxed);
}

/* Runs long tasks side by side, each as a job of its own with one thread and its own error. */
typedef void bf_job_task(const bf_job *job, void *argument, int64_t index);
void bf_job_each(const bf_job *job, int64_t count, bf_job_task *task, void *argument);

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
