/* What every step of a library call needs: its error, threads, kernels, fellow processes, and the
 * watch that may end it early. */
#pragma once

#include "base/crew.h"
#include "base/error.h"
#include "base/size.h"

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
    bendfit_progress shown; /* by the last call back */
} bf_watch;

typedef struct bf_job {
    bf_error *error;
    bf_crew *crew;
    const struct bf_kernels *kernels;
    struct bf_processes *processes; /* null for a single process */
    bf_watch *watch;
    bool fill;   /* whether the user lets a model fill blank inputs */
    bool silent; /* not on the calling thread, so it may not call back */
    /* The fractions of the stage that come before and after this job. */
    double before, after;
} bf_job;

/* Multiply-adds between looks at the clock: a few milliseconds. */
#define BF_POLL_WORK INT64_C(100000000)

/* The same job, for the work between these fractions of it. */
static inline bf_job bf_job_between(const bf_job *job, double from, double to)
{
    bf_job part = *job;
    double length = 1 - job->before - job->after;
    part.before += length * from;
    part.after += length * (1 - to);
    return part;
}

double bf_seconds(void);

/* Whether polling can have any effect. */
static inline bool bf_watched(const bf_job *job)
{
    return job->watch->callback || job->watch->time_limit > 0;
}

/* Reports progress through the job, and looks at the clock. The fraction shown never falls. */
void bf_poll(const bf_job *job, bendfit_progress progress);

/* The same from inside a long step, which leaves the counts and the loss as they were. */
void bf_poll_within(const bf_job *job, double fraction);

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

/* Applies an element-wise update to a padded vector, on the threads if it is long. */
typedef void bf_range_task(void *argument, bf_range range);
void bf_over_vector(const bf_job *job, int64_t size, int64_t cost, bf_range_task *task,
                    void *argument);
