/* f(u) = sum_m share_m f_m(u), as a core. The members may be of any other family. */
#pragma once

#include "model/core.h"

typedef struct bf_committee {
    int64_t count;
    bf_core *members;
    double *shares;
} bf_committee;

extern const bf_family bf_committee_family;

/* Makes the core a copy of this sum: one member alone, one wider network if the members merge, or
 * else a committee. */
bool bf_core_as_sum(bf_pool *pool, bf_core *core, const bf_committee *sum);

/* Null if the core is something else. */
const bf_committee *bf_committee_of(const bf_core *core);
