/* Networks trained side by side, and their mean as one wider network. */
#pragma once

#include "train/fit.h"
#include "train/recipe.h"

typedef struct bf_member {
    bf_recipe recipe; /* with no solver, the linear model */
    const bf_split *split;
    const bendfit_model *start; /* to go on from; may be null */
    bool early_stop;            /* on the split's held-out rows */
    double share;               /* in the mean */

    bendfit_model *model; /* null if it failed or never started */
    double *predictions;  /* for the held-out rows; owned by the model */
    bf_outcome outcome;
    bf_error error;
} bf_member;

/* With a full share. It stops early if the user asked for validation or patience. */
bf_member bf_new_member(const bf_fit *fit, const bf_recipe *recipe, const bf_split *split,
                        int64_t number);

/* Whether its training ran to the end. */
bool bf_finished(const bf_member *member);

/* A member that diverges keeps its error to itself. Once the job is stopped, no more start, save
 * the first. */
bool bf_train_members(const bf_fit *fit, bf_member *members, int64_t count);
void bf_free_members(bf_member *members, int64_t count);

/* Makes the fit's model the mean of the members that have a share, and reports their training.
 * Those that a stop cut short count only if no other finished. */
bool bf_merge_members(const bf_fit *fit, bf_member *members, int64_t count);

/* For each row that some member with a share held out, the mean prediction of all that did. */
bf_rows bf_out_of_fold(const bf_fit *fit, const bf_member *members, int64_t count,
                       double **predictions);
