/* A network's loss as a sum of squares, for Gauss-Newton. */
#include "engine/gradient.h"

#include "base/matrix.h"

#include <math.h>

typedef struct network_residuals {
    bf_residuals residuals;
    bf_network_loss of;
    double *transposed;
    bf_workspace *workspaces;
    double **scratch; /* for each seat: a line, and two numbers for each output */
} network_residuals;

static const int64_t *list_active(bf_pool *pool, const bf_network *network)
{
    int64_t *active = bf_allocate(pool, network->parameters, sizeof *active), *next = active;
    for (int l = 0; active && l <= network->depth; l++)
        for (int64_t i = 0; i <= network->layers[l].inputs; i++)
            for (int64_t unit = 0; unit < network->layers[l].units; unit++)
                *next++ = bf_weight_at(&network->layers[l], i, unit);
    for (int64_t k = 0; active && k < network->bends.plan.knots; k++)
        for (int64_t curve = 0; curve < 2 * network->bends.plan.count; curve++)
            *next++ = bf_height_at(&network->bends, k, curve);
    return active;
}

/* One row's derivatives, in the order of list_active. */
static void write_derivatives(const bf_pass *pass, int64_t row, double *line)
{
    for (int l = 0; l <= pass->network->depth; l++) {
        const bf_layer *layer = &pass->network->layers[l];
        bf_operand input = bf_layer_input(pass, l);
        const double *values = input.data + row * input.pitch;
        if (layer->pitch == 1) {
            bf_copy(line, values, layer->inputs);
            line[layer->inputs] = 1;
        } else {
            pass->kernels->outer(values, layer->inputs + 1,
                                 pass->tile->delta[l] + row * layer->pitch, layer->units, line);
        }
        line += (layer->inputs + 1) * layer->units;
    }
    const bf_bend_layer *bends = &pass->network->bends;
    const double *u = pass->tile->bent + row * bends->span,
                 *delta = pass->tile->feature_delta + row * bends->pitch;
    for (int64_t k = 0, count = bends->plan.count; k < bends->plan.knots; k++, line += 2 * count)
        for (int64_t b = 0; b < count; b++) {
            const double *ramp = bends->ramps + 2 * k * bends->span + b;
            double height = fmin(fmax((u[b] - ramp[0]) * ramp[bends->span], 0), 1);
            line[b] = height * delta[b];
            line[count + b] = height * delta[count + b];
        }
}

static void prepare(bf_residuals *residuals, const double *theta)
{
    const network_residuals *self = (const network_residuals *)residuals;
    bf_network_transpose(self->of.network, 1, theta, self->transposed);
}

static void linearise(bf_residuals *residuals, int seat, const double *theta, bf_range rows,
                      bool bare, double *lines, int64_t pitch)
{
    const network_residuals *self = (const network_residuals *)residuals;
    const bf_network_loss *of = &self->of;
    const bf_samples *samples = of->rows->samples;
    bf_workspace *own = &self->workspaces[seat];
    bf_operand x = bf_feed_rows(&own->feed, (bf_shuffle){0}, rows, own->gathered);
    bf_pass pass = {of->network, own->feed.kernels, &own->tile, theta, self->transposed,
                    x,           .rows = rows.count};
    bf_forward(&pass);
    int depth = of->network->depth;
    int64_t outputs = samples->outputs, width = bf_padded(residuals->unknowns);
    int64_t apart = rows.count * pitch; /* the lines of one row */
    for (int64_t k = 0; !bare && k < outputs; k++) {
        bf_differentiate(&pass, k);
        if (of->network->bends.plan.count > 0)
            bf_pull_back_to_curves(&pass, own->tile.delta[0]);
        for (int64_t i = 0; i < rows.count; i++)
            write_derivatives(&pass, i, lines + k * apart + i * pitch);
    }
    double *mean = self->scratch[seat], *roots = mean + width, *errors = roots + outputs;
    for (int64_t i = 0; i < rows.count; i++, lines += pitch) {
        const double *row = x.data + i * x.pitch;
        const double *f = own->tile.values[depth] + i * of->network->layers[depth].pitch;
        double root = sqrt(bf_weight(samples, row) * of->rows->total / of->rows->weight);
        bool centred = of->loss->classes && !bare;
        if (centred) {
            bf_softmax(f, outputs, errors);
            bf_zero(mean, width);
            for (int64_t k = 0; k < outputs; k++)
                pass.kernels->combine(errors[k], lines + k * apart, 1, mean, width);
        }
        of->loss->as_squares(f, bf_targets(samples, row), outputs, roots, errors);
        for (int64_t k = 0; k < outputs; k++) {
            double *line = lines + k * apart, factor = root * roots[k];
            if (centred || (!bare && factor != 1))
                pass.kernels->combine(centred ? -factor : 0, mean, factor, line, width);
            line[bare ? 0 : residuals->unknowns] = root * errors[k];
        }
    }
}

bf_residuals *bf_network_residuals(bf_pool *pool, bf_network_loss of)
{
    network_residuals *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    int64_t outputs = of.rows->samples->outputs;
    self->residuals = (bf_residuals){.job = of.job,
                                     .count = (double)outputs * of.rows->total,
                                     .rows = of.rows->count,
                                     .per_row = outputs,
                                     .tile_rows = bf_tile_rows(of.network),
                                     .unknowns = of.network->parameters,
                                     .active = list_active(pool, of.network),
                                     .mask = bf_penalty_mask(pool, of.network),
                                     .variance = of.loss->classes ? (double)outputs / 2 : 0,
                                     .prepare = prepare,
                                     .linearise = linearise};
    self->of = of;
    self->transposed = bf_doubles(pool, of.network->transposed_size);
    int seats = bf_crew_size(of.job->crew);
    self->scratch = bf_allocate(pool, seats, sizeof *self->scratch);
    for (int seat = 0; self->scratch && seat < seats; seat++)
        self->scratch[seat] = bf_doubles(pool, bf_padded(of.network->parameters) + 2 * outputs);
    self->workspaces = bf_workspaces_new(pool, &of);
    return self->workspaces ? &self->residuals : NULL;
}
