/* The one scorer of predictions for samples, and a model's errors on the user's data. */
#pragma once

#include "model/predict.h"

/* The loss of the outputs f for one row, times its weight. */
static inline double bf_row_loss(const bf_loss *loss, const bf_samples *samples, const double *row,
                                 const double *f)
{
    return loss->of_row(f, bf_targets(samples, row), samples->outputs, bf_weight(samples, row));
}

/* Weighted means over the rows, outputs and processes. */
typedef struct bf_score {
    double loss;     /* in scaled units */
    double error;    /* the mean square error in the user's units or, for classes, the loss again */
    double accuracy; /* the share of rows whose class is the likeliest; NaN without classes */
} bf_score;

bf_score bf_score_predictions(const bf_job *job, const bf_link *link, const bf_predictions *p);
bf_score bf_score_model(const bf_job *job, const bendfit_model *model, const bf_rows *rows);

/* errors.c. `each` has an entry for each output, or is null. */
bool bf_evaluate(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                 bendfit_errors *overall, bendfit_errors *each);

/* Checks the targets and weights of rows to be scored, and adds their weights to `total`. */
bool bf_check_scored(bf_pool *pool, const bendfit_model *model, const bendfit_data *data,
                     double *total);

/* class_errors.c */
bool bf_evaluate_classes(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                         bendfit_class_errors *errors);
