/* The search for the width and steepness of the "even" start, which needs no training. */
#pragma once

#include "choose/guard.h"
#include "train/recipe.h"

typedef struct bf_even {
    bf_recipe recipe;
    double error; /* held out, over the variance; infinity if the options forbid this start */
    double spent;
} bf_even;

bf_even bf_search_even(const bf_guard *guard);
