/* What a resumed fit takes from the earlier model. */
#pragma once

#include "model/model.h"
#include "options/options.h"

/* Its options hold wherever the user has named nothing new. Those that shaped the network, its
 * scaling or its split cannot change. */
bool bf_inherit_options(bf_error *error, const bendfit_model *start, bf_options *options);

/* Names, scaling and ranges. */
void bf_inherit_columns(bendfit_model *model, const bendfit_model *start);

/* Shape, weights, checkpoint, history and metadata. */
bool bf_inherit_network(bendfit_model *model, const bendfit_model *start);
