/* Networks of a given size, trained to keep a bound on the worst error. */
#pragma once

#include "choose/bound.h"
#include "train/member.h"

typedef struct bf_trials {
    const bf_fit *fit;
    bf_samples samples; /* weighted by the bound */
    bf_split split;
    double bound, budget, spent;
    int64_t starts;
    unsigned depths_out; /* a bit for each */
} bf_trials;

/* Two starts of one shape, the better first. An excess is the worst error with its margin, over the
 * bound; up to 1 the bound is kept. */
typedef struct bf_pair {
    bf_member members[2];
    double excess;
    double other_excess; /* of the second, on the training rows alone and without a margin */
    double worst;        /* of the first, on all rows */
} bf_pair;

static inline bf_pair bf_no_pair(void)
{
    return (bf_pair){.excess = INFINITY, .other_excess = INFINITY};
}

/* From a scaled fit. False on an error. */
bool bf_begin_trials(const bf_fit *fit, bf_trials *trials);

/* Adds rows to train on. */
bool bf_add_lessons(bf_trials *trials, const bf_samples *lessons);

/* Whether the budget, the time and the errors allow more. */
bool bf_may_try(const bf_trials *trials);

/* The best pair of any depth with at most so many parameters; its members must be freed. It is
 * trained on while it is near the excess that is the goal, and gains. */
bf_pair bf_try_size(bf_trials *trials, int64_t size, double goal);
