/* The one scorer of predictions for samples, and a model's errors on the user's data. */
#pragma once

#include "model/predict.h"

/* The loss of the outputs f for one row, times its weight. */
static inline double bf_row_loss(const bf_loss *loss, const bf_samples *samples, const double *row,
                                 const double *f)
{
    double sum = 0, weight = bf_weight(samples, row);
    for (int64_t k = 0; k < samples->outputs; k++)
        sum += loss->value(f[k], bf_targets(samples, row)[k], weight);
    return sum;
}

/* Weighted means over the rows, outputs and processes. */
typedef struct bf_score {
    double loss;  /* in scaled units */
    double error; /* the same loss in the user's units */
} bf_score;

bf_score bf_score_predictions(const bf_job *job, const bf_link *link, const bf_predictions *p);
bf_score bf_score_model(const bf_job *job, const bendfit_model *model, const bf_rows *rows);

/* errors.c. `each` has an entry for each output, or is null. */
bool bf_evaluate(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                 bendfit_errors *overall, bendfit_errors *each);
