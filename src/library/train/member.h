/* Models that are trained side by side, each on its own split of a fit's rows. */
#pragma once

#include "train/driver.h"
#include "train/fit.h"

typedef struct bf_member bf_member;

/* How the members of one family are made from a recipe. */
typedef struct bf_trainer {
    bf_outcome (*train)(const bf_job *job, bf_member *member); /* gives its model a core */
    double (*work)(const bf_recipe *recipe, const bf_samples *samples, double rows);
} bf_trainer;

extern const bf_trainer bf_network_trainer, bf_linear_trainer;

struct bf_member {
    const bf_trainer *trainer;
    bf_recipe recipe;
    const bf_split *split;
    const bf_member *earlier; /* to go on from; may be null */
    bool early_stop;          /* on the split's held-out rows */

    bendfit_model *model; /* null if it failed or never started */
    double *predictions;  /* for the held-out rows; owned by the model */
    /* These two are the model's as well: a network as its training left it, and its rows. */
    bendfit_model *trained;
    bf_rows rows;
    bf_outcome outcome;
    bf_error error;
};

/* It stops early if the user asked for validation or patience. */
bf_member bf_new_member(const bf_fit *fit, const bf_trainer *trainer, const bf_recipe *recipe,
                        const bf_split *split, int64_t number);

/* Multiplies a network's outputs, and its predictions. */
void bf_sharpen_member(const bf_member *member, double factor);

/* Whether its training ran to the end. */
bool bf_finished(const bf_member *member);

/* On its held-out rows. */
bf_score bf_score_member(const bf_fit *fit, const bf_member *member);

/* A member that diverges keeps its error to itself. Once the job is stopped no more start, save the
 * first and those that take no work. */
bool bf_train_members(const bf_fit *fit, bf_member *members, int64_t count);
void bf_free_members(bf_member *members, int64_t count);
