/* A fit: what all methods share, and the methods. */
#pragma once

#include "linalg/least_squares.h"
#include "model/model.h"
#include "options/options.h"
#include "train/folds.h"
#include "train/recipe.h"

/* Null on an error. `start` is a network to continue from, or null. */
bendfit_model *bf_fit_model(const bf_job *job, const bf_options *options, const bendfit_data *data,
                            const bendfit_model *start);

typedef struct bf_fit {
    const bf_job *job;
    const bf_options *options;
    const bendfit_data *data;
    const bendfit_model *start;
    bendfit_model *model; /* comes with its scaling; the method gives it a family */
    bf_pool *pool;
    bf_samples samples; /* scaled */
    bf_rows all;
    bf_places places; /* set if rows will be held out */
    bf_split split;   /* by the option "validation"; without it all rows train */
} bf_fit;

bool bf_fit_linear(const bf_fit *fit);
bool bf_fit_kernel(const bf_fit *fit);
bool bf_fit_network(const bf_fit *fit);
bool bf_fit_automatically(const bf_fit *fit);

/* One network, or a committee if the options ask for one. */
bool bf_fit_recipe(const bf_fit *fit, const bf_recipe *recipe);

/* Reports the errors on both sides of the split, unless they are reported already. */
bool bf_report_errors(const bf_fit *fit);

/* Sets the parameters of a linear model. */
bool bf_solve_linear(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2);

/* Reports the error of predictions for held-out rows, and calibrates the intervals on them. */
bool bf_report_held_out(const bf_fit *fit, const bf_rows *rows, const double *predictions);

/* Calibrates them on the leave-one-out errors of a solved problem that begins with the training
 * rows. */
bool bf_calibrate_by_leverage(const bf_fit *fit, bf_least_squares *problem);
