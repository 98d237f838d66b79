/* A whole fit, by the method that the options ask for. */
#pragma once

#include "model/model.h"
#include "options/options.h"

/* Null on an error. `start` is a network to continue from, or null. */
bendfit_model *bf_fit_model(const bf_job *job, const bf_options *options, const bendfit_data *data,
                            const bendfit_derivatives *derivatives, const bendfit_model *start);
