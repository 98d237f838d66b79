#include "model/bends.h"

#include <math.h>

/* Knots are values of the training rows, so inputs often lie on them. The slope is taken this far
 * above the input, or rounding could count the ramps on both sides of a knot, or neither. */
static const double NEAR_KNOT = 1e-12;

static void pull_back_row(const bf_pass *pass, int64_t row, double *out)
{
    const bf_bend_layer *layer = &pass->network->bends;
    int64_t count = layer->plan.count, span = layer->span;
    const double *u = pass->x.data + row * pass->x.pitch, *bent = pass->tile->bent + row * span,
                 *delta = pass->tile->feature_delta + row * layer->pitch;
    for (int64_t j = 0; j < pass->network->inputs; j++) {
        double z = (u[j] - layer->centres[j]) * layer->gains[j] / BF_CLIP, stretch = 1 + z * z;
        out[j] = delta[2 * count + j] * layer->gains[j] / (stretch * sqrt(stretch));
    }
    for (int64_t b = 0; b < count; b++)
        for (int64_t at = b; at < 2 * layer->plan.knots * span; at += 2 * span) {
            const double *heights = pass->theta + layer->heights + at;
            double slope = layer->ramps[at + span];
            double t = (bent[b] - layer->ramps[at] + NEAR_KNOT) * slope;
            if (t > 0 && t < 1)
                out[layer->plan.inputs[b]] +=
                    slope * (heights[0] * delta[b] + heights[span] * delta[count + b]);
        }
}

void bf_pull_back_through_bends(const bf_pass *pass, double *out, int64_t pitch)
{
    bf_pull_back(pass, 0, pass->tile->delta[0], pass->tile->feature_delta,
                 pass->network->bends.pitch);
    for (int64_t i = 0; i < pass->rows; i++)
        pull_back_row(pass, i, out + i * pitch);
}

json_t *bf_encode_bends(const bf_bends *bends, int64_t inputs)
{
    json_t *bent = json_array();
    for (int64_t b = 0; b < bends->count; b++)
        bent = bf_json_append(bent, json_integer(bends->inputs[b]));
    return json_pack("{sI so so so}", "knots", (json_int_t)bends->knots, "inputs", bent, "ramps",
                     bf_json_numbers(bends->ramps, 2 * bends->count * bends->knots, false), "clips",
                     bf_json_numbers(bends->clips, 2 * inputs, false));
}

bool bf_decode_bends(bf_pool *pool, json_t *object, int64_t inputs, bf_bends *bends)
{
    json_int_t knots = 0;
    json_t *list = NULL, *saved_ramps = NULL, *saved_clips = NULL;
    if (!bf_json_unpack(pool->error, object, "bends", "{sI so so so}", "knots", &knots, "inputs",
                        &list, "ramps", &saved_ramps, "clips", &saved_clips))
        return false;
    int64_t count = (int64_t)json_array_size(list);
    if (knots < 1 || knots > BF_MOST_KNOTS || count > inputs)
        return bf_damaged(pool->error, "bends", "has an impossible number of knots or inputs");
    int64_t *bent = bf_allocate(pool, count + 1, sizeof *bent);
    double *ramps = bf_doubles(pool, 2 * count * knots + 1), *clips = bf_doubles(pool, 2 * inputs);
    for (int64_t b = 0; bent && b < count; b++) {
        bent[b] = json_integer_value(json_array_get(list, (size_t)b));
        if (bent[b] < 0 || bent[b] >= inputs)
            return bf_damaged(pool->error, "bends", "names an input that the model lacks");
    }
    *bends = (bf_bends){knots, count, bent, ramps, clips};
    return bf_json_read(pool->error, saved_ramps, "ramps", 2 * count * knots, false, ramps) &&
           bf_json_read(pool->error, saved_clips, "clips", 2 * inputs, false, clips);
}
