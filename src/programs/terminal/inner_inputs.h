/* The inputs that a model's weights and terms refer to: the user's, then the markers of blanks. */
#pragma once

#include "bendfit.h"

static inline int64_t count_inner_inputs(const bendfit_model *model)
{
    return bendfit_model_shape(model).inputs + bendfit_model_blanks(model).markers;
}

/* Those inputs first, then the targets. */
static inline const bendfit_column *inner_column(const bendfit_model *model, int64_t index)
{
    int64_t marker = index - bendfit_model_shape(model).inputs;
    bendfit_blanks blanks = bendfit_model_blanks(model);
    if (marker >= 0 && marker < blanks.markers)
        return &blanks.columns[marker];
    return bendfit_model_column(model, marker < 0 ? index : index - blanks.markers);
}
