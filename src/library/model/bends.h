/* A network's bends in a model: their derivatives by the inputs, and their part of the file. */
#pragma once

#include "base/json.h"
#include "engine/pass.h"

/* Takes the tile's first delta back to the network's inputs, in rows `pitch` apart. At a knot it
 * takes the slope on the right. */
void bf_pull_back_through_bends(const bf_pass *pass, double *out, int64_t pitch);

json_t *bf_encode_bends(const bf_bends *bends, int64_t inputs);
bool bf_decode_bends(bf_pool *pool, json_t *object, int64_t inputs, bf_bends *bends);
