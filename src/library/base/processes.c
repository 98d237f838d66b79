#include "base/processes.h"

#include "base/pool.h"

enum { STATUSES = BENDFIT_ERROR_PROCESSES + 1, STOPS = BF_STOP_TIME + 1 };

static bool exchange(const bf_job *job, double *values, int64_t count)
{
    bf_processes *processes = job->processes;
    if (processes->sum(values, count, processes->user) == 0)
        return true;
    processes->closed = true;
    return bf_fail(job->error, BENDFIT_ERROR_PROCESSES, "the sum over processes failed");
}

/* The first outcome after 0 that has a vote, or 0. */
static int outcome(const double *votes, int count)
{
    for (int i = 1; i < count; i++)
        if (votes[i] > 0)
            return i;
    return 0;
}

bool bf_agree(const bf_job *job)
{
    if (!job->processes || job->processes->closed)
        return bf_ok(job->error);
    double votes[STATUSES + STOPS] = {0};
    votes[job->error->status] = 1;
    votes[STATUSES + atomic_load(&job->watch->wanted)] = 1;
    if (!exchange(job, votes, STATUSES + STOPS))
        return false;
    if (!bf_stopped(job))
        atomic_store(&job->watch->agreed, outcome(votes + STATUSES, STOPS));
    bendfit_status status = (bendfit_status)outcome(votes, STATUSES);
    if (status == BENDFIT_OK)
        return true;
    job->processes->closed = true;
    bf_fail(job->error, status, "the call failed on another process, whose message has the cause");
    job->error->status = status;
    return false;
}

void bf_sum_over_processes(const bf_job *job, double *values, int64_t count)
{
    if (bf_agree(job))
        exchange(job, values, count);
}

int64_t bf_items_before(const bf_job *job, int64_t count, int64_t *total)
{
    bf_local_pool pool = {.error = job->error};
    double *counts = bf_doubles(&pool, bf_ranks(job));
    if (counts)
        counts[bf_rank(job)] = (double)count;
    bf_sum(job, counts, bf_ranks(job));
    int64_t before = *total = 0;
    for (int rank = 0; counts && rank < bf_ranks(job); rank++) {
        before = rank == bf_rank(job) ? *total : before;
        *total += (int64_t)counts[rank];
    }
    return before;
}
