/* How much a prediction could differ if the row's blanks were known. */
#pragma once

#include "model/model.h"

/* For each row and output, in scaled units: the mean square change when the model's draws take the
 * place of its fills. It is 0 for a row without blanks. */
void bf_blank_variances(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                        double *variances);
