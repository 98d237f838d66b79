/* Takes rows through a model of any family, a tile at a time. */
#pragma once

#include "model/model.h"

/* In the user's units. `jacobian` may be null. */
void bf_predict(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                const bendfit_buffer *y, const bendfit_buffer *jacobian);

/* The same for one row, in the caller's memory of bf_row_doubles doubles. */
int64_t bf_row_doubles(const bendfit_model *model);
bool bf_predict_row(bf_error *error, const struct bf_kernels *kernels, const bendfit_model *model,
                    bool fill, double *memory, const double *x, double *y, double *jacobian);

void bf_hessian(const bf_job *job, const bendfit_model *model, const double *x, double *hessian);

/* rows x outputs values, in scaled units. */
typedef struct bf_predictions {
    bf_rows rows;
    double *values;
} bf_predictions;

bf_predictions bf_predict_rows(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                               const bf_rows *rows);
