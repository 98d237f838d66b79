/* Tunes a Gaussian process by its marginal likelihood: a length and a bend for each input, and the
 * noise. */
#pragma once

#include "train/likelihood.h"

typedef struct bf_tuning {
    double *vector;       /* what is tuned; null after an error */
    double cost;          /* minus the log of the probability of the targets, and of the vector */
    double ridge, shared; /* the variances of a row's and of a group's noise, over the amplitude */
    double noise;         /* the first as a deviation, over the targets' */
    bool exact;           /* the rows give no reason to believe in more than a little noise */
} bf_tuning;

/* From two starts, one with noise and one without, or else from an earlier tuning. */
bf_tuning bf_tune(const bf_job *job, bf_pool *pool, const bf_tuning_task *task,
                  const bf_tuning *earlier);

/* Writes each target's cost and noise, with the tuned lengths and bends but a ridge of its own. */
void bf_judge_targets(const bf_job *job, const bf_tuning_task *task, const bf_tuning *tuning,
                      double *costs, double *noises);

/* For a bandwidth of 1, in the points' present units. */
bf_warp bf_tuned_warp(const bf_points *points, const bf_tuning *tuning, int64_t input);
