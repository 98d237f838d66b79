/* What a Gaussian process is told: its targets' values at the points, and some of their slopes.
 * Targets are taken in runs that know the same slopes, and so share one matrix. In that matrix the
 * values come first, and slopes are by the bent inputs v. */
#pragma once

#include "model/kernel_family.h"
#include "train/points.h"

typedef struct bf_slope_place {
    int64_t point, input;
    int64_t number; /* among the listed ones */
} bf_slope_place;

typedef struct bf_conditions {
    const bf_points *points;
    int64_t targets;
    int64_t listed;         /* slopes, of which each is known for some target */
    bf_slope_place *places; /* theirs, by point */
    /* For the caller to fill: each target's values and then its listed slopes, with NaN for the
     * unknown; and for each listed slope, dv over the step in the input that it is given by. */
    double *given, *rates;

    bf_range run;          /* of targets */
    bf_slope_place *known; /* the run's slopes */
    int64_t count;         /* of its values and slopes */
} bf_conditions;

/* Variances, over the amplitude. */
typedef struct bf_noise {
    double own, shared; /* of a row's value, and of a group's */
    double *slopes;     /* null, or one for each input */
} bf_noise;

/* It lists the slopes of evenly spaced points, to at most `most` conditions with the values. */
bf_conditions bf_new_conditions(bf_pool *pool, const bf_points *points, int64_t targets,
                                int64_t most);

static inline double *bf_given(const bf_conditions *c, int64_t target)
{
    return c->given + target * (c->points->rows.count + c->listed);
}

/* Moves to the next run. After the last it returns false, and is ready to begin again. */
bool bf_next_run(bf_conditions *c);

/* Writes a row of `count` for each target of the run. */
void bf_gather_run(const bf_conditions *c, double *out);

/* Writes the lower triangle of the run's matrix. `kernel` is that of the centres, which lie at the
 * points. Without slopes the two may be the same. */
void bf_fill_covariance(const bf_conditions *c, const bf_centres *centres, const double *kernel,
                        bf_noise noise, double *matrix);

/* A cost changes by tr(M dK) / 2, with M's lower triangle in `matrix`. Of what the slopes' entries
 * give, this adds to M's value entries all that moves as the kernel does, and to `pulls`, which is
 * laid out as the centres, the cost's remaining slopes by v. */
void bf_fold_slopes(const bf_conditions *c, const bf_centres *centres, const double *kernel,
                    double *matrix, double *pulls);
