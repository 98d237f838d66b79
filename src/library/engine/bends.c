#include "engine/bends.h"

#include "base/size.h"

bool bf_lay_out_bends(bf_pool *pool, bf_bend_layer *layer, int64_t inputs)
{
    bf_bends *plan = &layer->plan;
    if (plan->knots == 0)
        return true;
    int64_t *bent = bf_allocate(pool, plan->count + 1, sizeof *bent);
    layer->ramps = bf_reals(pool, 2 * plan->knots * layer->span + 1);
    layer->centres = bf_reals(pool, bf_padded(inputs));
    layer->gains = bf_reals(pool, bf_padded(inputs));
    plan->ramps = bf_copy_doubles(pool, plan->ramps, 2 * plan->count * plan->knots);
    plan->clips = bf_copy_doubles(pool, plan->clips, 2 * inputs);
    if (!bf_ok(pool->error))
        return false;
    for (int64_t b = 0; b < plan->count; b++) {
        bent[b] = plan->inputs[b];
        for (int64_t row = 0; row < 2 * plan->knots; row++)
            layer->ramps[row * layer->span + b] = (bf_real)plan->ramps[2 * b * plan->knots + row];
    }
    plan->inputs = bent;
    for (int64_t j = 0; j < inputs; j++) {
        layer->centres[j] = (bf_real)plan->clips[2 * j];
        layer->gains[j] = (bf_real)plan->clips[2 * j + 1];
    }
    return true;
}
