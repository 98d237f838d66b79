/* What every way of fitting begins and ends with. */
#pragma once

#include "linalg/least_squares.h"
#include "model/score.h"
#include "options/options.h"
#include "train/split.h"

typedef struct bf_fit {
    const bf_job *job;
    const bf_options *options;
    const bendfit_data *data; /* null for a fit to samples that another fit has made */
    const bendfit_derivatives *derivatives; /* may be null */
    const bendfit_model *start;             /* a network to continue from, or null */
    bf_pool *pool;

    bendfit_model *model; /* comes with its columns and link; the method gives it a core */
    bf_samples samples;   /* in the user's units until bf_scale_fit */
    bf_rows all;
    bf_places places;             /* set if rows will be held out */
    bf_split split;               /* by the option "validation"; without it all rows train */
    const struct bf_bends *bends; /* by the option "bends", once the fit is scaled; may be null */
} bf_fit;

/* Reads and splits the rows: from the first six members, sets the others. */
bool bf_begin_fit(bf_fit *fit);

/* linear.c. The second makes the model a plain linear one, without refinement or a report. */
bool bf_fit_linear(const bf_fit *fit);
bool bf_solve_linear(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2);

/* The penalty of a linear model on these rows. Classes that a plane separates have no best weights
 * without one, so by default theirs have a normal prior of deviation 1. */
double bf_linear_l2(const bf_fit *fit, const bf_rows *rows);

/* Records each target's error on held-out rows, and with the first call its variance. */
enum { BF_OWN_ERROR, BF_LINEAR_ERROR };
void bf_report_targets(const bf_fit *fit, const bf_predictions *held_out, int which);

/* Reports the error of predictions for held-out rows, and calibrates the intervals on them. */
bool bf_report_held_out(const bf_fit *fit, const bf_predictions *held_out);

/* Calibrates them on the leave-one-out errors of a solved problem that begins with the training
 * rows. */
bool bf_calibrate_by_leverage(const bf_fit *fit, bf_least_squares *problem);

/* Reports the errors on both sides of the split, unless they are reported already. */
bool bf_report_errors(const bf_fit *fit);
