/* A Gaussian process that is told slopes too, as lessons for a plain kernel model: its values at
 * each point, and a short step from the point along each input whose slope it was told.
 * The lessons' inputs are bent already. */
#pragma once

#include "train/conditions.h"

enum { BF_MOST_CONDITIONS = 4096 };

typedef struct bf_lessons {
    bf_samples samples;
    bf_points points; /* all of those rows; they begin with the process's own points */
    int64_t slopes;   /* that it was told, over all targets */
} bf_lessons;

/* The centres lie at the points. Unless it is null, `left_out` gets each point's prediction without
 * its group's values and slopes. False, with no error, if a matrix is singular or there is a stop.
 */
bool bf_learn_slopes(const bf_job *job, bf_pool *pool, const bf_points *points,
                     const bf_centres *centres, bf_noise noise, double *left_out,
                     bf_lessons *lessons);
