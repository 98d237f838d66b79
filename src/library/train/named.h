/* A network, or a committee, by one recipe. */
#pragma once

#include "train/fit.h"
#include "train/recipe.h"

/* By the solver that the user named. */
bool bf_fit_network(const bf_fit *fit);

/* One network, or a committee if the options ask for one. */
bool bf_fit_recipe(const bf_fit *fit, const bf_recipe *recipe);
