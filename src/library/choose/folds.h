/* The folds that candidates are compared on, and what else every step of the choice reads. */
#pragma once

#include "train/fit.h"

typedef struct bf_folds {
    const bf_fit *fit;
    int count;
    bool lone; /* there is one, of the latest rows or of those that the user holds out */
    bf_range places[BF_FOLDS]; /* that each holds out */
    bf_split splits[BF_FOLDS];
    double part;        /* of the rows that they use; below 1 for a large table */
    double variance;    /* of the scaled targets */
    double effort;      /* that the user asked for, which both budgets include */
    double budget;      /* for the whole choice */
    double race_budget; /* as if the table had only that part */
    double progress[2]; /* the fractions of the call between which it is spent */
    int64_t members;    /* that the user asked for, or 0 */
} bf_folds;

/* There are none if no rows can be held out. If the rows are `noisy`, more of them race. */
bf_folds bf_make_folds(const bf_fit *fit, bool noisy);

/* The size of the committee that a candidate is scored as. */
double bf_expected_members(const bf_folds *folds);

/* A fold with all of its training rows. */
bf_split bf_whole_fold(const bf_folds *folds, int fold);

/* Begins a stage of the progress that ends when this much work is spent. */
void bf_spend_until(const bf_folds *folds, const char *stage, double spent);
