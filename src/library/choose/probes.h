/* Points where users will ask for predictions, and where random folds never look. */
#pragma once

#include "base/random.h"
#include "train/points.h"

typedef enum bf_probe_kind {
    BF_BETWEEN_LEVELS, /* of the inputs that have few */
    BF_BETWEEN_ROWS,   /* on the line between any two, and so inside holes */
    BF_PAST_EDGES,
    BF_NEAR_ROWS,
    BF_IN_BOX, /* anywhere within the inputs' ranges */
} bf_probe_kind;

typedef enum bf_input_kind { BF_CONTINUOUS, BF_FEW_LEVELS, BF_INDICATOR } bf_input_kind;

typedef struct bf_prober {
    const bf_points *points;
    bf_input_kind *kinds;
    int64_t with_levels; /* how many inputs have few */
    bf_random random;
} bf_prober;

bf_prober bf_new_prober(const bf_fit *fit, const bf_points *points);

/* Writes the inputs of these samples. An indicator, which has two values such as 0 and 1, 1 and 2,
 * or -1 and 1, keeps to them. */
void bf_place_probes(bf_prober *prober, bf_probe_kind kind, const bf_samples *samples,
                     bf_range which);
