#include "optim/penalty.h"

#include "linalg/products.h"
#include "simd/kernels.h"

#include <float.h>
#include <math.h>

typedef struct penalised {
    bf_objective objective, *inner;
    bf_penalty penalty;
} penalised;

double bf_ridge(const bf_objective *objective, double l2, const bf_real *mask, const bf_real *theta,
                bf_real *gradient)
{
    return l2 * objective->job->kernels->penalty(theta, mask, (bf_real)(2 * l2), gradient,
                                                 objective->size);
}

static bf_value evaluate(bf_objective *objective, const bf_real *theta, bf_batch batch,
                         bf_real *gradient)
{
    const penalised *self = (const penalised *)objective;
    const bf_penalty *p = &self->penalty;
    bf_value value = self->inner->evaluate(self->inner, theta, batch, gradient);
    if (p->l2 > 0)
        value.total += bf_ridge(objective, p->l2, p->mask, theta, gradient);
    if (p->sparsity == 0)
        return value;
    const double rounding = 1e-4; /* of the corner that a length has at 0 */
    const bf_kernels *kernels = objective->job->kernels;
    double root = sqrt(value.total + DBL_MIN);
    kernels->combine(0, gradient, (bf_real)(0.5 / root), gradient, objective->size);
    value.total = root + bf_ridge(objective, 0.15 * p->sparsity, p->mask, theta, gradient);
    for (int64_t g = 0, size = p->group_size; g < p->groups; g++) {
        const bf_real *group = theta + g * size;
        double length = sqrt(bf_dot(group, group, size) + rounding);
        value.total += p->sparsity * length;
        kernels->combine((bf_real)(p->sparsity / length), group, 1, gradient + g * size, size);
    }
    return value;
}

bf_objective *bf_with_penalty(bf_pool *pool, bf_objective *inner, bf_penalty penalty)
{
    penalised *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (penalised){{inner->job, inner->size, inner->all, evaluate}, inner, penalty};
    return &self->objective;
}
