/* What the automatic choice chooses among. */
#pragma once

#include "choose/guard.h"
#include "train/member.h"

enum { BF_MAX_CANDIDATES = 10 };

typedef struct bf_candidate {
    const char *name;
    const bf_trainer *trainer;
    bf_recipe recipe;
    bool main; /* it is the likeliest winner, and one fold is too little to drop it on */
} bf_candidate;

typedef struct bf_candidates {
    int count;
    bf_candidate each[BF_MAX_CANDIDATES];
    double spent;                 /* in finding them */
    int rounds;                   /* the most that the race should have */
    double budget, member_budget; /* for the race, and for one member */
} bf_candidates;

/* Those that the named options allow, fitted to the folds and the budget. There may be none
 * if the rival is beyond their reach. */
bf_candidates bf_list_candidates(const bf_guard *guard);

/* One network and a solver, by the size of the problem alone. */
bf_recipe bf_recipe_by_size(const bf_fit *fit);
