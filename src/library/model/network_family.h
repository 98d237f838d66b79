/* One network as a core. */
#pragma once

#include "engine/network.h"
#include "model/core.h"

extern const bf_family bf_network_family;

/* With parameters of 0. */
bool bf_core_as_network(bf_pool *pool, bf_core *core, const bf_bends *bends,
                        const bf_widths *hidden, int activation);

/* Null if the core is something else. */
const bf_network *bf_network_of(const bf_core *core);

/* Networks with one hidden layer and the same activation add up to one wider network. False, with
 * no error, for other cores. */
bool bf_merge_networks(bf_pool *pool, const bf_core *members, const double *shares, int64_t count,
                       bf_core *sum);
