/* The race. In each round every candidate that is still in trains two members without the same
 * fold. Two that missed the same rows show how much of their loss averaging removes, so a candidate
 * is scored as the committee that it would become. The blend of candidates with the least such loss
 * is found, and those outside it that are clearly worse than the best drop out. What a candidate
 * swings between the rows counts as loss. */
#pragma once

#include "choose/baseline.h"
#include "choose/candidates.h"
#include "choose/policy.h"
#include "train/blend.h"

/* A blend of candidates, in BLEND_STEPS steps; in one if the user named the members. */
typedef struct bf_shares {
    int leader, steps[BF_MAX_CANDIDATES];
} bf_shares;

typedef struct bf_entry {
    bf_candidate candidate;
    int rounds; /* that it finished */
    bool out;
    /* Means over the held-out rows of those rounds: the loss of its pairs, how much less that of a
     * committee should be, and the error of one member in the user's units. */
    double pair_loss, gain, member_error;
    double swing; /* the mean of its pairs' */
    bf_member members[2 * MOST_ROUNDS];
} bf_entry;

typedef struct bf_race {
    const bf_folds *folds;
    const bf_guard *guard;
    int count, rounds;
    double rows, weight; /* held out so far */
    double budget, spent;
    bf_shares shares;
    bf_entry entries[BF_MAX_CANDIDATES];
} bf_race;

/* Null on an error. It has no rounds if a stop or divergence left no pair finished. */
bf_race *bf_run_race(const bf_guard *guard, const bf_candidates *candidates);
void bf_free_race(bf_race *race);

/* Whether the rival may be the model, and is so far ahead that no more training will catch it. */
bool bf_race_is_lost(const bf_race *race);

bf_blend bf_blend_of(const bf_race *race, const bf_shares *shares);

/* As bf_compare, for the blend's held-out predictions. */
bf_comparison bf_compare_blend(const bf_race *race, const bf_shares *shares,
                               const bf_predictions *other, double handicap);

/* The candidate that had the least loss when it dropped out, alone; false if none has. Never for
 * classes, where a model that is too sure of itself has almost no loss on a few easy rows. */
bool bf_best_dropped(const bf_race *race, bf_shares *shares);

/* Whether a candidate is nearly free of noise, and was still gaining fast when it stopped. */
bool bf_wants_more_steps(const bf_race *race, int candidate);
