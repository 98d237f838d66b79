/* A model's errors on the user's data. */
#pragma once

#include "model/model.h"

/* `each` has an entry for each output, or is null. */
bool bf_evaluate(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                 bendfit_errors *overall, bendfit_errors *each);
