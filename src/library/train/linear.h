/* Linear least squares on a basis. */
#pragma once

#include "train/fit.h"

bool bf_fit_linear(const bf_fit *fit);

/* Makes the model a plain linear one, without refinement or a report. */
bool bf_solve_linear(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2);
