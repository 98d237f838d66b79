/* Rows with blanks, as the option "incomplete" wants them treated. The rest of a fit sees only
 * complete rows, with the markers among their inputs. Rows keep their numbers: one that is dropped
 * gets the weight 0. */
#pragma once

#include "model/model.h"
#include "options/options.h"

/* What a fit is given. Both functions may replace the last two by copies in the pool. */
typedef struct bf_source {
    const bf_job *job;
    const bf_options *options;
    bf_pool *pool;
    const bendfit_model *start; /* may be null */
    const bendfit_data *data;
    const bendfit_derivatives *derivatives; /* may be null */
} bf_source;

/* Drops the rows that are to be dropped. Returns a model with no family yet, and with the markers
 * that the data or the model to start from calls for. */
bendfit_model *bf_model_with_markers(bf_source *source);

/* Gives that model its categories and fills, and completes the data and the derivatives. */
bool bf_complete_source(bf_source *source, bendfit_model *model);
