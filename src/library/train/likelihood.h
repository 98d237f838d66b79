/* The marginal likelihood of a Gaussian process, as an objective. An input's range is mapped to t
 * in [0, 1], and that to v = log(1 + (e^a - 1) t) / (a length). With K_il = exp(-|v_i - v_l|^2 / 2)
 * plus the noise, and each target y at its best amplitude s = y' K^-1 y / n, the cost is the sum
 * over the targets of (n log s + log det K) / 2, plus weak priors (Rasmussen and Williams
 * 2006, 5.4). Known slopes are further entries of y. */
#pragma once

#include "optim/objective.h"
#include "train/conditions.h"

/* The vector holds log ridge, log shared, and then each input's log length and bend a. If
 * the rows have slopes, it ends with the log of the ridge of each input's. */
enum { BF_RIDGE_AT, BF_SHARED_AT, BF_INPUTS_AT };

static inline int64_t bf_length_at(int64_t input)
{
    return BF_INPUTS_AT + 2 * input;
}

static inline int64_t bf_bend_at(int64_t input)
{
    return BF_INPUTS_AT + 2 * input + 1;
}

static inline int64_t bf_slope_ridge_at(int64_t inputs, int64_t input)
{
    return bf_length_at(inputs) + input;
}

static inline int64_t bf_tuned_count(const bf_samples *samples)
{
    return bf_slope_ridge_at(samples->inputs, samples->slopes ? samples->inputs : 0);
}

/* K is singular to rounding, and needs at least the first. With the second, all is noise. */
#define BF_LEAST_RIDGE 1e-13
#define BF_MOST_RIDGE 1e4

/* A model holds a slope as the difference of two values, which cannot keep it more closely. */
#define BF_LEAST_SLOPE_RIDGE 1e-10

/* Below this a bend is lost in rounding. */
#define BF_LEAST_BEND 1e-4

typedef struct bf_tuning_task {
    const bf_points *points;
    const bool *logarithms; /* null, or for each column whether to take its logarithm first */
    double ridge;           /* NaN to tune it */
    bool values_only;
} bf_tuning_task;

typedef struct bf_likelihood {
    bf_objective objective;
    const bf_tuning_task *task;
    double most_ridge;   /* a larger one costs dearly */
    int64_t evaluations; /* past 0, the cost is infinite */
    bool straight;       /* the gradient leaves the bends as they are */
    int64_t targets;
    /* Of the last evaluation: each target's part of the cost, and its amplitude over its variance.
     */
    double *costs, *amplitudes;
    bf_noise noise;

    bf_centres centres;
    bf_conditions conditions;
    double *t, *offsets, *least_lengths, *bend_priors, *bend_slopes, *rate_slopes, *kernel, *matrix,
        *solved, *pulls, *v;
} bf_likelihood;

/* Of at most `targets` targets, evenly spaced. False on an error. */
bool bf_likelihood_new(const bf_job *job, bf_pool *pool, const bf_tuning_task *task,
                       int64_t targets, bf_likelihood *self);
