/* The selection rule. In each round every candidate that is still in trains two networks without
 * the same fold. Two that missed the same rows show how much of their error averaging removes, so
 * a candidate is scored as the committee that it would become. The blend of candidates with the
 * least such error is found, and those outside it that are clearly worse than the best drop out. */
#pragma once

#include "choose/candidates.h"

/* Shares are counted in few steps, which keeps a few held-out rows from deciding much. */
enum { BF_MAX_ROUNDS = 16, BF_BLEND_STEPS = 6 };

typedef struct bf_race {
    const bf_fit *fit;
    const bf_split *folds;
    int fold_count;
    double committee; /* how many members the model will have */
    bool may_blend;
    double variance; /* of the scaled targets */

    int count, rounds, leader;
    bf_candidate candidates[BF_MAX_CANDIDATES];
    bool out[BF_MAX_CANDIDATES];
    double shares[BF_MAX_CANDIDATES];
    /* Sums over held-out rows: the products of the pairs' mean residuals, and the squares of half
     * their differences. */
    double products[BF_MAX_CANDIDATES][BF_MAX_CANDIDATES], spreads[BF_MAX_CANDIDATES];
    double weight, rows;
    double weights[BF_MAX_CANDIDATES]; /* of the rows that each has been scored on */

    bf_member *members; /* by candidate, then by round, then the two; all have their shares */
} bf_race;

enum { BF_RACE_MEMBERS = BF_MAX_CANDIDATES * BF_MAX_ROUNDS * 2 };

static inline bf_member *bf_members_of(const bf_race *race, int candidate)
{
    return race->members + (int64_t)candidate * BF_MAX_ROUNDS * 2;
}

/* The work of the next round. */
double bf_round_work(const bf_race *race);

/* False if it could not be finished; the shares then stay as they were. */
bool bf_run_round(bf_race *race);

/* Gives the whole share back to the candidate that had the least error when it dropped out; false
 * if none has. */
bool bf_recall_best(bf_race *race);

/* Takes out the worst of the costly candidates that have no share; false if there is none. */
bool bf_drop_worst(bf_race *race);
