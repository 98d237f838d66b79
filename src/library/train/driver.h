/* The one training loop: batches, the rate, stopping, history and progress, for every solver. */
#pragma once

#include "model/model.h"
#include "train/recipe.h"

typedef struct bf_outcome {
    bf_stop stop;
    double l2, train_mse;
} bf_outcome;

/* start.c: makes the model a network with the recipe's starting weights or, unless it is null, a
 * copy of `start` that is ready to go on. */
bool bf_begin_network(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                      const bendfit_model *start, const bf_rows *rows);

/* The part of a job that goes to the start, and not to training. */
double bf_starting_fraction(const bf_recipe *recipe, const bf_rows *rows);

/* It goes on from the network's checkpoint or, if there is none, from its weights, and leaves a
 * checkpoint. With validation rows the model gets the best weights on them. */
bf_outcome bf_train(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                    const bf_rows *rows, const bf_rows *validation);
