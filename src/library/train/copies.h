/* Rows that say nothing new: copies of another row, to within a part in a few hundred. */
#pragma once

#include "engine/samples.h"

/* For each row, the one that stands for it and its copies. Null on an error. */
uint32_t *bf_find_copies(bf_pool *pool, const bf_samples *samples);
