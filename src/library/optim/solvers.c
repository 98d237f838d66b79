/* The list of solvers. */
#include "optim/solver.h"

#include <string.h>

const bf_solver *const bf_solvers[] = {&bf_sgd, &bf_adam, &bf_lbfgs,
#ifndef BF_SINGLE
                                       &bf_lm,
#endif
                                       NULL};

const bf_solver *bf_find_solver(const char *name)
{
    const bf_solver *const *solver = bf_solvers;
    while (*solver && strcmp((*solver)->name, name) != 0)
        solver++;
    return *solver;
}
