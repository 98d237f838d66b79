/* Rows with blanks, as the option "incomplete" wants them treated. The rest of a fit sees only
 * complete rows, with the markers among their inputs. */
#pragma once

#include "train/fit.h"

/* A model for the fit's data, with the markers that it or the model to start from calls for. */
bendfit_model *bf_model_with_markers(const bf_fit *fit);

/* Gives the model its categories and fills, and puts complete copies in place of the fit's data and
 * derivatives. Rows keep their numbers: one that is dropped gets the weight 0. */
bool bf_complete_fit(bf_fit *fit);
