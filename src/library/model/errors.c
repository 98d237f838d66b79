/* A model's errors on the user's data. */
#include "base/matrix.h"
#include "model/score.h"

/* Errors are taken in the user's units, so a target here needs no logarithm. */
bool bf_check_scored(bf_pool *pool, const bendfit_model *model, const bendfit_data *data,
                     double *total)
{
    bendfit_column *plain = bf_allocate(pool, model->outputs, sizeof *plain);
    for (int64_t k = 0; plain && k < model->outputs; k++)
        plain[k].name = model->link.targets[k].name;
    for (int64_t i = 0; i < data->y.rows; i++)
        *total += data->weights ? data->weights[i] : 1;
    return plain &&
           bf_check_values(pool->error, &(bendfit_data){data->y, .weights = data->weights},
                           plain) &&
           bf_check_some_weight(pool->error, *total, data->y.rows);
}

/* Relative errors leave out targets of 0. */
static bendfit_errors score(const bendfit_data *data, const bendfit_buffer *predictions, int64_t k,
                            double total)
{
    int64_t first = 0;
    while (data->weights && data->weights[first] == 0)
        first++;
    double origin = bf_at(&data->y, first, k), mean = 0, variance = 0;
    for (int64_t i = 0; i < data->y.rows; i++)
        mean += (data->weights ? data->weights[i] : 1) * (bf_at(&data->y, i, k) - origin);
    mean = origin + mean / total;
    bendfit_errors e = {0};
    for (int64_t i = 0; i < data->y.rows; i++) {
        double share = (data->weights ? data->weights[i] : 1) / total, y = bf_at(&data->y, i, k);
        double error = fabs(*bf_place(predictions, i, k) - y);
        if (share == 0)
            continue;
        variance += share * (y - mean) * (y - mean);
        e.mse += share * error * error;
        e.mae += share * error;
        e.worst_absolute = fmax(e.worst_absolute, error);
        e.worst_relative = fmax(e.worst_relative, y != 0 ? error / fabs(y) : 0);
    }
    e.rmse = sqrt(e.mse);
    e.r2 = variance > 0 ? 1 - e.mse / variance : NAN;
    return e;
}

bool bf_evaluate(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                 bendfit_errors *overall, bendfit_errors *each)
{
    bf_local_pool pool = {.error = job->error};
    int64_t rows = data->x.rows, outputs = model->outputs;
    bendfit_buffer predictions = bendfit_into(bf_doubles(&pool, rows * outputs), rows, outputs);
    double total = 0;
    *overall = (bendfit_errors){0};
    if (bf_check_scored(&pool, model, data, &total))
        bf_predict(job, model, &data->x, &predictions, NULL);
    for (int64_t k = 0; k < outputs && bf_ok(job->error); k++) {
        bendfit_errors e = score(data, &predictions, k, total);
        overall->mse += e.mse / (double)outputs;
        overall->mae += e.mae / (double)outputs;
        overall->r2 += e.r2 / (double)outputs;
        overall->worst_absolute = fmax(overall->worst_absolute, e.worst_absolute);
        overall->worst_relative = fmax(overall->worst_relative, e.worst_relative);
        if (each)
            each[k] = e;
    }
    overall->rmse = sqrt(overall->mse);
    return bf_ok(job->error);
}
