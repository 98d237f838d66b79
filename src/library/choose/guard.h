/* The guard between the rows. A model swings if it lies farther from the rival at probe points than
 * the rival's doubt there explains, and than it does at the rows. That excess is added to its loss.
 * Without a rival, a model is checked against its sibling. */
#pragma once

#include "choose/probes.h"
#include "choose/rival.h"

/* The first kinds of probe, and then some rows that the rival held out. */
enum { BF_AT_ROWS = BF_PAST_EDGES + 1, BF_GUARD_PARTS };

typedef struct bf_guard {
    const bf_folds *folds;
    const bf_rival *rival;
    bf_prober prober;
    bf_samples probes; /* their targets are the rival's predictions */
    bf_range parts[BF_GUARD_PARTS];
    double *doubts; /* the rival's variance at each, without the noise and for an amplitude of 1 */
    double amplitude; /* the mean over the targets */
} bf_guard;

bf_guard bf_new_guard(const bf_folds *folds, const bf_rival *rival);

/* In the units of the squared loss, and 0 under any other. The sibling, trained alike from another
 * start, may be null. */
double bf_swing(const bf_guard *guard, const bendfit_model *model, const bendfit_model *sibling);

/* Of `doubts`, over one part of the probes. */
double bf_mean_doubt(const bf_guard *guard, int part);

/* The model's predictions at all probes. */
const double *bf_probe(const bf_guard *guard, bf_pool *pool, const bendfit_model *model);

/* The square error to expect of one such prediction, without the noise: its distance from the
 * rival, and the rival's doubt. */
double bf_expected_error(const bf_guard *guard, const double *predictions, int64_t probe,
                         int64_t target);
