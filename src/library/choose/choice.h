/* What the two halves of the automatic choice share: automatic.c finds the winner, and refit.c
 * makes the model of it. */
#pragma once

#include "choose/race.h"

enum { BF_FOLDS = 10 };

/* Predictions for some rows. */
typedef struct bf_held_out {
    bf_rows rows;
    double *predictions;
} bf_held_out;

typedef struct bf_choice {
    const bf_fit *fit;
    bf_range places[BF_FOLDS]; /* that each fold holds out */
    bf_split folds[BF_FOLDS];  /* with only a part of the rows, if the table is large */
    double part;
    bf_member linear[BF_FOLDS];
    bf_race race;
    int64_t members; /* that the user asked for, or 0 */
    double budget, spent;
    bf_held_out chosen, baseline; /* on the same rows */
} bf_choice;

/* Sets `chosen` from the members with a share, and `baseline` from the linear model. */
void bf_score_members(bf_choice *c, const bf_member *members, int64_t count);

void bf_spend(bf_choice *c, const char *stage, double work);

/* Whether the leader is nearly free of noise, and was still gaining fast when it stopped. More
 * steps then do more good than more members. */
bool bf_wants_more_steps(const bf_race *race);

/* Makes the model from the race's networks or from new ones, and scores it. Returns whether it is
 * the race's blend, and not the leader alone. */
bool bf_make_winner(bf_choice *c);
