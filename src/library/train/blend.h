/* A weighted mean of trained members: its held-out predictions, and the model that it makes. */
#pragma once

#include "train/member.h"

typedef struct bf_blend {
    int64_t count;
    const bf_member **members;
    double *weights;
} bf_blend;

/* Empty, with room for `most` members. */
bf_blend bf_new_blend(bf_pool *pool, int64_t most);

/* Adds every stride-th member that has a model. Those that a stop cut short count only if none of
 * these finished. */
void bf_add_to_blend(bf_blend *blend, const bf_member *members, int64_t count, int64_t stride,
                     double weight);

/* For each row that some members held out, their mean prediction; fold by fold. */
bf_predictions bf_blend_held_out(const bf_fit *fit, const bf_blend *blend);

/* Gives the fit's model the blend as its core, and reports the training. */
bool bf_adopt_blend(const bf_fit *fit, const bf_blend *blend);
