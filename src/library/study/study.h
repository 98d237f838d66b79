/* Studies of models and data. */
#pragma once

#include "model/model.h"
#include "options/options.h"

void bf_cross_validate(const bf_job *job, const bf_options *options, const bendfit_data *data,
                       int folds, bendfit_score *score);

void bf_diagnose(const bf_job *job, bendfit_model *model, const bendfit_data *data);

/* Both return null on an error. */
bendfit_model *bf_curve(const bf_job *job, const bendfit_data *data, double max_error,
                        int64_t segments);
bendfit_model *bf_smooth(const bf_job *job, const bendfit_data *data, const bendfit_model *kinked);

/* Every stride-th row, where the stride leaves at most `most` of them; without weights or groups.
 */
static inline bendfit_data bf_thinned(bendfit_data data, int64_t most)
{
    int64_t stride = bf_divide_up(data.x.rows, most);
    data.x.rows = data.y.rows = bf_divide_up(data.x.rows, stride);
    data.x.row_stride *= stride;
    data.y.row_stride *= stride;
    data.weights = NULL;
    data.groups = NULL;
    return data;
}
