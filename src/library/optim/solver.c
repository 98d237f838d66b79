#include "optim/solver.h"

#include "simd/kernels.h"

#include <string.h>

static const bf_solver *const solvers[] = {&bf_sgd, &bf_adam, &bf_lbfgs, &bf_lm, NULL};

const bf_solver *bf_solver_at(int index)
{
    return solvers[index];
}

const bf_solver *bf_find_solver(const char *name)
{
    const bf_solver *const *solver = solvers;
    while (*solver && strcmp((*solver)->name, name) != 0)
        solver++;
    return *solver;
}

double bf_penalty(const bf_objective *objective, double l2, const double *theta, double *gradient)
{
    if (l2 == 0)
        return 0;
    return l2 * objective->job->kernels->penalty(theta, objective->mask, 2 * l2, gradient,
                                                 objective->size);
}

typedef struct vector_work {
    bf_range_task *task;
    void *argument;
    int64_t lines, parts;
} vector_work;

static void run_part(void *argument, int64_t index, int seat)
{
    (void)seat;
    const vector_work *work = argument;
    bf_range lines = bf_part(work->lines, work->parts, index);
    work->task(work->argument, (bf_range){lines.first * BF_LINE, lines.count * BF_LINE});
}

void bf_over_vector(const bf_job *job, int64_t size, int64_t cost, bf_range_task *task,
                    void *argument)
{
    enum { WORK_PER_THREAD = 16384 };
    int64_t parts = bf_min(size * cost / WORK_PER_THREAD, bf_crew_size(job->crew));
    if (parts <= 1)
        task(argument, (bf_range){0, size});
    else
        bf_crew_each(job->crew, parts, run_part,
                     &(vector_work){task, argument, size / BF_LINE, parts});
}
