/* A first look at the rows, before they are scaled. A Gaussian process is tuned on a few hundred of
 * them, and its likelihood decides which columns are replaced by their logarithms. */
#pragma once

#include "train/tuning.h"

typedef struct bf_look {
    bf_tuning tuning;      /* has no vector if no kernel model will be wanted */
    double *noises;        /* each target's, over its deviation */
    bool only_slopes_bend; /* derivatives show a curve that held-out values could not confirm */
} bf_look;

/* Changes the fit's columns and samples, if it takes logarithms. */
bf_look bf_take_a_look(const bf_fit *fit);

/* Whether a column is positive, and not constant. */
bool bf_has_logarithm(const bf_samples *samples, int64_t column);

/* Replaces the chosen columns of samples that are not yet scaled. */
void bf_take_logarithms(const bf_fit *fit, const bool *chosen);

/* Whether the automatic choice may end with a model that is no network. */
bool bf_may_choose(const bf_options *options, int method);
