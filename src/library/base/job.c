#include "base/job.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

double bf_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void bf_poll(const bf_job *job, bendfit_progress progress)
{
    bf_watch *watch = job->watch;
    if (!bf_watched(job) || atomic_load(&watch->wanted))
        return;
    progress.seconds = bf_seconds() - watch->started;
    if (watch->time_limit > 0 && progress.seconds >= watch->time_limit)
        atomic_store(&watch->wanted, BF_STOP_TIME);
    if (!watch->callback || job->silent)
        return;
    progress.stage = watch->stage;
    double of_stage = job->before + (1 - job->before - job->after) * progress.fraction;
    progress.fraction =
        fmax(watch->shown.fraction, watch->stage_start + watch->stage_length * of_stage);
    if (watch->time_limit > 0)
        progress.fraction = fmin(1, fmax(progress.fraction, progress.seconds / watch->time_limit));
    watch->shown = progress;
    if (watch->callback(&progress, watch->user))
        atomic_store(&watch->wanted, BF_STOP_CANCELLED);
}

void bf_poll_within(const bf_job *job, double fraction)
{
    bendfit_progress progress = {.loss = NAN};
    if (!job->silent && job->watch->shown.stage == job->watch->stage)
        progress = job->watch->shown;
    progress.fraction = fraction;
    bf_poll(job, progress);
}

void bf_begin_stage(const bf_job *job, const char *stage, double end)
{
    bf_watch *watch = job->watch;
    watch->stage = stage;
    watch->stage_start = fmin(end, watch->stage_start + watch->stage_length);
    watch->stage_length = end - watch->stage_start;
}

typedef struct side_by_side {
    const bf_job *job;
    bf_job_task *task;
    void *argument;
    double stage_start, task_length;
    pthread_mutex_t lock; /* guards job->error */
} side_by_side;

static void run_task(void *argument, int64_t index, int seat)
{
    side_by_side *all = argument;
    bf_error error;
    bf_error_clear(&error);
    bf_job job = *all->job;
    job.error = &error;
    job.crew = NULL;
    job.silent |= seat != 0;
    if (!job.silent) {
        job.watch->stage_start = all->stage_start + (double)index * all->task_length;
        job.watch->stage_length = all->task_length;
    }
    all->task(&job, all->argument, index);
    pthread_mutex_lock(&all->lock);
    bf_error_adopt(all->job->error, &error);
    pthread_mutex_unlock(&all->lock);
}

static void keep_watching(void *argument)
{
    const side_by_side *all = argument;
    bf_poll(all->job, (bendfit_progress){.fraction = 1, .loss = NAN});
}

void bf_job_each(const bf_job *job, int64_t count, bf_job_task *task, void *argument)
{
    if (!bf_ok(job->error) || count == 0)
        return;
    if (count == 1) {
        task(job, argument, 0);
        return;
    }
    bf_watch *watch = job->watch;
    double start = watch->stage_start, length = watch->stage_length;
    bf_job whole = *job;
    whole.before = whole.after = 0;
    side_by_side all = {&whole,
                        task,
                        argument,
                        start + length * job->before,
                        length * (1 - job->before - job->after) / (double)count,
                        PTHREAD_MUTEX_INITIALIZER};
    bf_crew_each_long(job->crew, count, run_task, keep_watching, &all);
    watch->stage_start = start;
    watch->stage_length = length;
}

/* Parts begin at multiples of this, which are whole vectors in either precision. */
enum { GRAIN = 2 * BF_LANES };

typedef struct vector_work {
    bf_range_task *task;
    void *argument;
    int64_t size, parts;
} vector_work;

static void run_part(void *argument, int64_t index, int seat)
{
    (void)seat;
    const vector_work *work = argument;
    bf_range grains = bf_part(bf_divide_up(work->size, GRAIN), work->parts, index);
    int64_t first = grains.first * GRAIN;
    work->task(work->argument, (bf_range){first, bf_min(grains.count * GRAIN, work->size - first)});
}

void bf_over_vector(const bf_job *job, int64_t size, int64_t cost, bf_range_task *task,
                    void *argument)
{
    enum { WORK_PER_THREAD = 16384 };
    int64_t parts = bf_min(size * cost / WORK_PER_THREAD, bf_crew_size(job->crew));
    if (parts <= 1)
        task(argument, (bf_range){0, size});
    else
        bf_crew_each(job->crew, parts, run_part, &(vector_work){task, argument, size, parts});
}
