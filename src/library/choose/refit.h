/* From the winner of the race to the model's core. */
#pragma once

#include "choose/race.h"

/* The leader's members, to be trained again. */
typedef struct bf_refit {
    int64_t count; /* 0 if the race's own members are the model */
    bf_recipe recipe;
    bool longer;   /* the recipe has been fitted to what is left of the budget */
    bool by_folds; /* each leaves out a fold; else they train on all but the user's held-out rows */
} bf_refit;

/* Changes and trains nothing. */
bf_refit bf_plan_refit(const bf_race *race, const bf_shares *shares);

/* Gives the fit's model its core: the plan's members or, if they swing or cannot be finished, those
 * that the leader trained in the race. Returns the held-out predictions that best stand for it. */
bf_predictions bf_run_refit(const bf_fit *fit, const bf_race *race, int leader,
                            const bf_refit *plan);
