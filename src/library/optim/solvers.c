/* The list of solvers. */
#include "optim/solver.h"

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
