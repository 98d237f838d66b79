#include "choose/guard.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "model/doubt.h"

static bf_rows all_probes(const bf_guard *guard)
{
    return (bf_rows){&guard->probes, .count = guard->probes.rows};
}

const double *bf_probe(const bf_guard *guard, bf_pool *pool, const bendfit_model *model)
{
    bf_rows rows = all_probes(guard);
    return bf_predict_rows(guard->folds->fit->job, pool, model, &rows).values;
}

static void ask_rival(bf_guard *guard, const bf_rows *rows)
{
    const bf_job *job = guard->folds->fit->job;
    const bf_process *process = &guard->rival->process;
    bf_local_pool pool = {.error = job->error};
    bf_rows probes = all_probes(guard);
    bf_range at_rows = guard->parts[BF_AT_ROWS];
    int64_t outputs = guard->probes.outputs;
    const double *labels = bf_probe(guard, &pool, process->model);
    bf_doubt_at(job, &process->doubt, &probes, guard->doubts);
    for (int64_t i = 0; i < probes.count && bf_ok(job->error); i++) {
        int64_t held = bf_part(rows->count, at_rows.count, i - at_rows.first).first;
        bf_copy(bf_targets(&guard->probes, bf_row(&probes, i)),
                i < at_rows.first ? labels + i * outputs
                                  : process->held_out.values + held * outputs,
                outputs);
        double doubt = i < at_rows.first ? guard->doubts[i] : process->doubts[held];
        guard->doubts[i] = fmax(0, doubt * doubt - process->doubt.ridge);
    }
    for (int64_t k = 0; k < outputs; k++)
        guard->amplitude += process->amplitudes[k] / (double)outputs;
}

bf_guard bf_new_guard(const bf_folds *folds, const bf_rival *rival)
{
    const bf_fit *fit = folds->fit;
    const bf_rows *rows =
        rival->process.model ? &rival->process.held_out.rows : &rival->points.rows;
    bf_guard guard = {folds, rival, .prober = bf_new_prober(fit, &rival->points)};
    int64_t total = 0;
    const int64_t counts[] = {[BF_BETWEEN_LEVELS] =
                                  guard.prober.with_levels && rival->process.model ? PROBES : 0,
                              [BF_BETWEEN_ROWS] = 2L * PROBES,
                              [BF_PAST_EDGES] = PROBES / 2,
                              [BF_AT_ROWS] = bf_min(2L * PROBES, rows->count)};
    for (int part = 0; part < BF_GUARD_PARTS; total += counts[part++])
        guard.parts[part] = (bf_range){total, counts[part]};
    guard.probes =
        bf_samples_new(fit->pool, total, fit->samples.inputs, fit->samples.outputs, false);
    guard.doubts = bf_doubles(fit->pool, total);
    if (!bf_ok(fit->job->error))
        return guard;
    for (int part = 0; part < BF_AT_ROWS; part++)
        bf_place_probes(&guard.prober, part, &guard.probes, guard.parts[part]);
    for (int64_t i = 0; i < counts[BF_AT_ROWS]; i++)
        bf_copy(bf_cell(&guard.probes, guard.parts[BF_AT_ROWS].first + i, 0),
                bf_row(rows, bf_part(rows->count, counts[BF_AT_ROWS], i).first),
                fit->samples.inputs);
    if (rival->process.model)
        ask_rival(&guard, rows);
    return guard;
}

double bf_mean_doubt(const bf_guard *guard, int part)
{
    bf_range range = guard->parts[part];
    double sum = 0;
    for (int64_t i = range.first; i < range.first + range.count; i++)
        sum += guard->doubts[i] / (double)range.count;
    return sum;
}

double bf_expected_error(const bf_guard *guard, const double *predictions, int64_t probe,
                         int64_t target)
{
    const bf_samples *probes = &guard->probes;
    return pow(predictions[probe * probes->outputs + target] -
                   *bf_cell(probes, probe, probes->inputs + target),
               2) +
           guard->doubts[probe] * guard->rival->process.amplitudes[target];
}

/* The mean, over one part of the probes, of the square distance beyond what is allowed. */
static double excess(const bf_guard *guard, const double *distances, int part, bf_leeway leeway)
{
    bf_range range = guard->parts[part];
    double sum = 0, always = leeway.of_variance * guard->folds->variance;
    for (int64_t i = range.first; i < range.first + range.count; i++) {
        double beyond =
            distances[i] - always - leeway.of_doubt * guard->amplitude * guard->doubts[i];
        sum += beyond <= 0 ? 0 : beyond / (double)range.count;
    }
    return isnan(sum) ? INFINITY : sum;
}

/* Writes each probe's square distance from the rival or, without one, from the sibling: that of one
 * model, and that of a committee of their kind, in which most of their disagreement cancels. */
static void measure(const bf_guard *guard, const double *own, const double *sibling, double *alone,
                    double *together)
{
    const bf_samples *probes = &guard->probes;
    double members = bf_expected_members(guard->folds);
    for (int64_t i = 0, at = 0; i < probes->rows; i++)
        for (int64_t k = 0; k < probes->outputs; k++, at++) {
            double mean = (own[at] + sibling[at]) / 2, spread = pow(own[at] - mean, 2);
            double bias = guard->rival->process.model
                              ? pow(mean - *bf_cell(probes, i, probes->inputs + k), 2)
                              : 2 * spread;
            alone[i] += (bias + spread) / (double)probes->outputs;
            together[i] += (bias - (1 - 2 / members) * spread) / (double)probes->outputs;
        }
}

double bf_swing(const bf_guard *guard, const bendfit_model *model, const bendfit_model *sibling)
{
    if (!model || model->link.loss != &bf_squared_loss || !(guard->rival->process.model || sibling))
        return 0;
    bf_local_pool pool = {.error = guard->folds->fit->job->error};
    const double *own = bf_probe(guard, &pool, model),
                 *other = sibling ? bf_probe(guard, &pool, sibling) : own;
    double *alone = bf_doubles(&pool, guard->probes.rows),
           *together = bf_doubles(&pool, guard->probes.rows);
    if (!bf_ok(pool.error))
        return 0;
    measure(guard, own, other, alone, together);
    double usual = USUAL_SWING * excess(guard, alone, BF_AT_ROWS, LEEWAY), worst = 0;
    double weight = bf_probe_weight((double)guard->probes.inputs);
    bf_leeway leeway = {LEEWAY.of_doubt / weight, LEEWAY.of_variance};
    for (int part = 0; part < BF_AT_ROWS; part++) {
        worst = fmax(worst, excess(guard, together, part, WILD) - usual);
        if (part != BF_PAST_EDGES)
            worst = fmax(worst, weight * (excess(guard, together, part, leeway) - usual));
    }
    return worst;
}
