#include "optim/penalty.h"

#include "linalg/blas.h"
#include "simd/kernels.h"

#include <float.h>
#include <math.h>

typedef struct penalty {
    bf_objective objective, *inner;
    double strength;
    const double *mask;
    int64_t groups, group_size;
} penalty;

double bf_ridge(const bf_objective *objective, double l2, const double *mask, const double *theta,
                double *gradient)
{
    return l2 * objective->job->kernels->penalty(theta, mask, 2 * l2, gradient, objective->size);
}

static bf_value add_ridge(bf_objective *self, const double *theta, bf_batch batch, double *gradient)
{
    const penalty *p = (const penalty *)self;
    bf_value value = p->inner->evaluate(p->inner, theta, batch, gradient);
    value.total += bf_ridge(self, p->strength, p->mask, theta, gradient);
    return value;
}

static bf_value add_sparsity(bf_objective *self, const double *theta, bf_batch batch,
                             double *gradient)
{
    const double rounding = 1e-4; /* of the corner that a length has at 0 */
    const penalty *p = (const penalty *)self;
    const bf_kernels *kernels = self->job->kernels;
    bf_value value = p->inner->evaluate(p->inner, theta, batch, gradient);
    double root = sqrt(value.total + DBL_MIN);
    kernels->combine(0, gradient, 0.5 / root, gradient, self->size);
    value.total = root + bf_ridge(self, 0.15 * p->strength, p->mask, theta, gradient);
    for (int64_t g = 0, size = p->group_size; g < p->groups; g++) {
        const double *group = theta + g * size;
        double length = sqrt(bf_dot(group, group, size) + rounding);
        value.total += p->strength * length;
        kernels->combine(p->strength / length, group, 1, gradient + g * size, size);
    }
    return value;
}

static bf_objective *wrap(bf_pool *pool, penalty wrapper)
{
    penalty *p = bf_allocate(pool, 1, sizeof *p);
    if (!p)
        return NULL;
    *p = wrapper;
    p->objective = *p->inner;
    p->objective.evaluate = wrapper.objective.evaluate;
    return &p->objective;
}

bf_objective *bf_with_ridge(bf_pool *pool, bf_objective *inner, double l2, const double *mask)
{
    return wrap(pool, (penalty){{.evaluate = add_ridge}, inner, l2, mask, 0, 0});
}

bf_objective *bf_with_sparsity(bf_pool *pool, bf_objective *inner, double strength,
                               const double *mask, int64_t groups, int64_t group_size)
{
    return wrap(pool,
                (penalty){{.evaluate = add_sparsity}, inner, strength, mask, groups, group_size});
}
