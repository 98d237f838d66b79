/* The models that the automatic choice ends by comparing: the race's winner, and the rival or its
 * student. Either has to beat the linear model. */
#pragma once

#include "choose/race.h"

typedef struct bf_finalist {
    bendfit_model *model; /* with a core and a report; null for the linear model */
    bf_predictions held_out;
    double swing;
} bf_finalist;

/* The caller frees its model, which may be the rival's. */
bf_finalist bf_best_finalist(const bf_race *race, const bf_predictions *baseline);
