#include "model/score.h"

#include "model/classes.h"

bf_score bf_score_predictions(const bf_job *job, const bf_link *link, const bf_predictions *p)
{
    const bf_samples *samples = p->rows.samples;
    double sums[2] = {0};
    for (int64_t i = 0; i < p->rows.count && bf_ok(job->error); i++) {
        const double *row = bf_row(&p->rows, i), *f = p->values + i * samples->outputs;
        double weight = bf_weight(samples, row);
        sums[0] += bf_row_loss(link->loss, samples, row, f);
        if (link->loss->classes) {
            sums[1] += weight * bf_targets(samples, row)[bf_likeliest(f, samples->outputs)];
            continue;
        }
        for (int64_t k = 0; k < samples->outputs; k++) {
            const bendfit_column *target = &link->targets[k];
            double y = bf_targets(samples, row)[k];
            double error = bf_link_change(target, bf_unscaled(target, y), f[k] - y);
            sums[1] += weight * error * error;
        }
    }
    bf_sum(job, sums, 2);
    double divisor = (double)samples->outputs * p->rows.weight;
    if (link->loss->classes)
        return (bf_score){sums[0] / divisor, sums[0] / divisor, sums[1] / p->rows.weight};
    return (bf_score){sums[0] / divisor, sums[1] / divisor, NAN};
}

bf_score bf_score_model(const bf_job *job, const bendfit_model *model, const bf_rows *rows)
{
    bf_local_pool pool = {.error = job->error};
    bf_predictions p = bf_predict_rows(job, &pool, model, rows);
    return bf_score_predictions(job, &model->link, &p);
}
