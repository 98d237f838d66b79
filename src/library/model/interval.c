#include "model/interval.h"

#include "base/matrix.h"
#include "model/blank_spread.h"
#include "model/doubt.h"
#include "model/network_family.h"

/* 0 if the band has too few scores. */
static double score_at(bf_error *error, const bf_band *band, double level)
{
    int64_t count = band ? band->score_count : 0;
    int64_t rank = bf_max(1, (int64_t)ceil(level * (double)(count + 1) - 1e-9));
    if (band && rank <= count)
        return band->scores[rank - 1];
    return bf_fail(
        error, BENDFIT_ERROR_DATA,
        "a %g%% interval needs the errors of at least %.0f held-out rows, and this "
        "model has %lld; fit it on more rows, with the default solver or with validation",
        100 * level, ceil(level / (1 - level) - 1e-9), (long long)count);
}

/* The size that a standard normal number stays within with this probability, by bisection. */
static double normal_score(double level)
{
    double score = 0;
    for (int halving = 0; halving < 40; halving++) {
        double further = score + ldexp(4, -halving);
        score = erf(further / sqrt(2)) < level ? further : score;
    }
    return score;
}

/* Writes the expected sizes but for the scales. The rows are the scaled inputs and one more cell.
 */
static void expected_sizes(const bf_job *job, const bendfit_model *model, const bf_band *band,
                           const bf_rows *rows, const bendfit_buffer *y, int64_t first,
                           double *sizes)
{
    for (int64_t i = 0; i < rows->count; i++) {
        bf_row(rows, i)[model->inputs] = bf_scaled(&model->link.targets[*band->targets],
                                                   *bf_place(y, first + i, *band->targets));
        sizes[i] = 1;
    }
    if (band->doubt.factor)
        bf_doubt_at(job, &band->doubt, rows, sizes);
    if (!band->spread.family)
        return;
    bf_local_pool pool = {.error = job->error};
    const double *spreads =
        bf_predict_rows(job, &pool, &(bendfit_model){.outputs = 1, .core = band->spread}, rows)
            .values;
    for (int64_t i = 0; i < rows->count && bf_ok(job->error); i++)
        sizes[i] *= exp(spreads[i]);
}

/* If none of very many rows had a negative target, a new row near them is most unlikely to. */
static bool stays_positive(const bendfit_model *model, int64_t k, double value, double widening)
{
    const double least_rows = 1000, most_widening = 4;
    return model->link.targets[k].low >= 0 && value >= 0 && widening <= most_widening &&
           model->report.automatic > 0 && model->report.rows >= least_rows;
}

void bf_interval(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                 double level, const bendfit_buffer *y, const bendfit_buffer *lower,
                 const bendfit_buffer *upper)
{
    if (model->link.classified)
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT,
                "a model of classes has no intervals; its probabilities say how sure it is");
    else if (!(level > 0 && level <= BF_MOST_SCORES / (BF_MOST_SCORES + 1.0)))
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT,
                "the level is %g; it must be above 0 and at most 0.999", level);
    else if (model->band_count == 0)
        score_at(job->error, NULL, level);
    bf_local_pool pool = {.error = job->error};
    int64_t block = bf_clamp((1 << 16) / model->inputs, 1, x->rows);
    bf_samples scaled = bf_samples_new(&pool, block, model->inputs + 1, 0, false);
    double *sizes = bf_doubles(&pool, block), *widenings = bf_doubles(&pool, block);
    double *variances = bf_doubles(&pool, block * model->outputs), normal = normal_score(level);
    for (int64_t first = 0; first < x->rows && bf_ok(job->error); first += block) {
        bf_rows rows = {&scaled, .count = bf_min(block, x->rows - first)};
        bendfit_matrix some = {x->data + first * x->row_stride, rows.count, x->columns,
                               x->row_stride, x->column_stride};
        bf_scale_inputs(job->kernels, &model->columns, some, job->fill, scaled.values,
                        scaled.pitch);
        bf_blank_variances(job, model, &some, variances);
        for (int64_t i = 0; i < rows.count; i++)
            widenings[i] =
                pow(1 + 5 * bf_distance_outside(&model->columns, some.data + i * x->row_stride,
                                                x->column_stride),
                    2);
        for (const bf_band *band = model->bands; band < model->bands + model->band_count; band++) {
            double score = score_at(job->error, band, level);
            expected_sizes(job, model, band, &rows, y, first, sizes);
            for (int64_t at = 0; at < rows.count * band->count; at++) {
                int64_t i = at / band->count, k = band->targets[at % band->count];
                double half = score * band->scales[at % band->count] * sizes[i] * widenings[i];
                half = hypot(half, normal * sqrt(variances[i * model->outputs + k]));
                double value = *bf_place(y, first + i, k);
                *bf_place(lower, first + i, k) =
                    bf_link_moved(&model->link.targets[k], value, -half);
                if (stays_positive(model, k, value, widenings[i]))
                    *bf_place(lower, first + i, k) = fmax(0, *bf_place(lower, first + i, k));
                *bf_place(upper, first + i, k) =
                    bf_link_moved(&model->link.targets[k], value, half);
            }
        }
    }
}

static json_t *encode_band(const bf_band *band)
{
    json_t *targets = json_array();
    for (int64_t k = 0; k < band->count; k++)
        targets = bf_json_append(targets, json_integer(band->targets[k]));
    json_t *object = json_pack("{so so so}", "targets", targets, "scales",
                               bf_json_numbers(band->scales, band->count, false), "scores",
                               bf_json_numbers(band->scores, band->score_count, false));
    if (band->spread.family)
        object = bf_json_put(object, "spread",
                             json_pack("{so so}", "shape", bf_network_family.encode(&band->spread),
                                       "parameters",
                                       bf_encode_parameters(band->spread, band->spread.theta)));
    return band->doubt.factor ? bf_json_put(object, "doubt", bf_encode_doubt(&band->doubt))
                              : object;
}

json_t *bf_encode_bands(const bendfit_model *model)
{
    json_t *array = json_array();
    for (int64_t b = 0; b < model->band_count; b++)
        array = bf_json_append(array, encode_band(&model->bands[b]));
    return array;
}

static void decode_band(bendfit_model *model, json_t *object, bool *seen, bf_band *band)
{
    bf_pool *pool = &model->pool;
    json_t *targets = NULL, *scales = NULL, *scores = NULL, *spread = NULL, *doubt = NULL,
           *shape = NULL, *parameters = NULL;
    bf_json_unpack(pool->error, object, "intervals", "{so so so s?o s?o}", "targets", &targets,
                   "scales", &scales, "scores", &scores, "spread", &spread, "doubt", &doubt);
    band->count = (int64_t)json_array_size(targets);
    band->score_count = (int64_t)json_array_size(scores);
    band->targets = bf_allocate(pool, band->count, sizeof *band->targets);
    band->scales = bf_doubles(pool, band->count);
    band->scores = bf_doubles(pool, band->score_count);
    bf_json_read(pool->error, scales, "scales", bf_max(1, band->count), false, band->scales);
    bf_json_read(pool->error, scores, "scores", band->score_count, false, band->scores);
    for (int64_t i = 0; i < bf_max(1, band->count) && bf_ok(pool->error); i++) {
        int64_t k = band->targets[i] = json_integer_value(json_array_get(targets, (size_t)i));
        if (band->count == 0 || k < 0 || k >= model->outputs || seen[k])
            bf_damaged(pool->error, "intervals", "does not list each target once");
        else
            seen[k] = true;
    }
    band->spread = (bf_core){.inputs = model->inputs + 1, .outputs = 1};
    if (spread &&
        bf_json_unpack(pool->error, spread, "spread", "{so so}", "shape", &shape, "parameters",
                       &parameters) &&
        bf_network_family.decode(pool, NULL, shape, &band->spread))
        bf_decode_parameters(pool->error, band->spread, parameters, "spread", band->spread.theta);
    if (doubt)
        bf_decode_doubt(pool, doubt, model->inputs, &band->doubt);
}

void bf_decode_bands(bendfit_model *model, const json_t *array)
{
    bf_local_pool pool = {.error = model->pool.error};
    bool *seen = bf_allocate(&pool, model->outputs, sizeof *seen);
    int64_t listed = 0;
    model->band_count = (int64_t)json_array_size(array);
    model->bands = bf_allocate(&model->pool, model->band_count, sizeof *model->bands);
    for (int64_t b = 0; b < model->band_count && bf_ok(pool.error);
         listed += model->bands[b++].count)
        decode_band(model, json_array_get(array, (size_t)b), seen, &model->bands[b]);
    if (listed != 0 && listed != model->outputs)
        bf_damaged(pool.error, "intervals", "does not list each target once");
}
