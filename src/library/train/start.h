/* A network's starting weights. */
#pragma once

#include "model/model.h"
#include "train/recipe.h"

/* Makes the model a network with the recipe's starting weights or, unless it is null, a copy of
 * `start` that is ready to go on. */
bool bf_begin_network(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                      const bendfit_model *start, const bf_rows *rows);
