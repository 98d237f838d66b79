/* Which rows are held out. Every row gets a place, and a fold is a range of places. Near-copies,
 * and rows of one group, have the same place. A random place comes from the row's contents, so it
 * depends neither on the order of the rows nor on which process holds them. */
#pragma once

#include "engine/samples.h"

typedef struct bf_places {
    const bf_samples *samples;
    int64_t total;         /* rows over all processes */
    int64_t *place;        /* how many rows come before this one and its fellows */
    const uint32_t *first; /* the row that stands for each one and its near-copies */
    bool grouped;
    bool latest; /* the last row comes first */
} bf_places;

/* `groups` has an entry for each row of the user's data, or is null. */
bool bf_find_places(const bf_job *job, bf_pool *pool, const bf_samples *samples,
                    const int64_t *groups, uint64_t seed, bool latest, bf_places *places);

enum { BF_FOLDS = 10 };

typedef struct bf_split {
    bf_rows train, held_out;
    int fold; /* below BF_FOLDS; the splits of one fit hold out the same rows if this is the same */
} bf_split;

/* Of the rows with places in `used`, holds out those in `held_out`. */
bf_split bf_split_at(const bf_job *job, bf_pool *pool, const bf_places *places, bf_range held_out,
                     bf_range used);

/* About this fraction of the rows, in a list of their own. */
bf_rows bf_random_part(const bf_job *job, bf_pool *pool, const bf_rows *rows, double fraction);

/* Whether both sides have some weight. */
static inline bool bf_split_usable(const bf_split *split)
{
    return split->train.weight > 0 && split->held_out.weight > 0;
}
