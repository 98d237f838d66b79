/* The main candidate for noisy tables: two layers of ReLUs behind each input's bends. */
#pragma once

#include "choose/guard.h"
#include "train/recipe.h"

/* Whether the options leave room for it. A smooth activation or a width rules it out. */
bool bf_may_bend(const bf_options *options);

bf_recipe bf_bent_recipe(const bf_guard *guard);

/* The same bends, blind to the inputs that the rival finds idle. Null unless nearly all are. */
const bf_bends *bf_screen_bends(const bf_guard *guard, const bf_bends *bends);
