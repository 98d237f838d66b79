/* A batch is cut into shares by its shape alone, and the shares are summed in a fixed order, so
 * the result has the same bits on any number of threads. */
#include "engine/loss.h"

#include "base/matrix.h"
#include "engine/engine.h"
#include "engine/feed.h"

#include <math.h>

enum { MAX_SHARES = 64 };

typedef struct desk {
    _Alignas(64) bf_tile tile;
    double *gathered;
    bf_feed feed;
} desk;

typedef struct loss {
    bf_objective objective;
    const bf_network *network;
    const bf_rows *rows;
    int64_t cost;
    double *transposed;
    desk *desks;              /* one for each seat */
    double *sums[MAX_SHARES]; /* each share's gradient, then its loss */
} loss;

typedef struct request {
    _Alignas(64) const loss *self;
    const double *theta;
    double *gradient;
    bf_batch batch;
    int64_t shares;
} request;

static int64_t count_shares(const loss *self, int64_t rows)
{
    /* A share must outweigh handing it over, and adding its gradient to the others. */
    enum { LEAST_WORK = 200000, MOST_SUMS = 1 << 24 };
    int64_t shares = 1;
    while (shares < MAX_SHARES && rows >= 2 * shares * (shares > 1 ? 256 : 24) &&
           rows * self->cost >= 2 * shares * LEAST_WORK &&
           (shares == 1 || shares * self->network->size <= MOST_SUMS))
        shares *= 2;
    return shares;
}

static bf_pass gather(const loss *self, desk *own, const double *theta, bf_shuffle shuffle,
                      bf_range rows)
{
    return (bf_pass){self->network,    own->feed.kernels,
                     &own->tile,       theta,
                     self->transposed, bf_feed_rows(&own->feed, shuffle, rows, own->gathered),
                     rows.count};
}

typedef struct tile_work {
    bf_range rows;
    int64_t next;  /* where this thread's next tile is likely to start */
    double factor; /* and the rest as for bf_backward; with no sums, only the loss is found */
    bool add;
    double *sums;
} tile_work;

/* Returns the weighted sum of squares. */
static inline double run_tile(const loss *self, desk *own, const double *theta, bf_shuffle shuffle,
                              tile_work work)
{
    bf_pass pass = gather(self, own, theta, shuffle, work.rows);
    if (shuffle.count > 0)
        bf_feed_ahead(&own->feed, shuffle, (bf_range){work.next, work.rows.count}, 0);
    bf_forward(&pass);
    if (shuffle.count > 0)
        bf_feed_ahead(&own->feed, shuffle, (bf_range){work.next, work.rows.count}, 1);
    int depth = self->network->depth;
    double squares =
        bf_residuals(self->rows->samples, pass.x.data, pass.rows, own->tile.values[depth],
                     self->network->layers[depth].pitch, own->tile.delta[depth]);
    if (work.sums)
        bf_backward(&pass, work.factor, work.add, work.sums);
    return squares;
}

static void run_share(void *argument, int64_t share, int seat)
{
    const request *r = argument;
    const loss *self = r->self;
    double *sums = share == 0 && r->gradient ? r->gradient : self->sums[share];
    bf_range rows = bf_part(r->batch.count, r->shares, share);
    int64_t tiles = bf_divide_up(rows.count, self->objective.tile_rows),
            first = r->batch.first + rows.first;
    double squares = 0;
    if (tiles == 0 && r->gradient)
        bf_zero(sums, self->network->size);
    for (int64_t t = 0; t < tiles; t++) {
        tile_work work = {bf_part(rows.count, tiles, t), 0, 2 / r->batch.divisor, t > 0,
                          r->gradient ? sums : NULL};
        work.rows.first += first;
        work.next = t + 1 < tiles ? work.rows.first + work.rows.count : first + r->batch.count;
        squares += run_tile(self, &self->desks[seat], r->theta, r->batch.shuffle, work);
    }
    sums[r->gradient ? self->network->size : 0] = squares;
}

static void add_shares(void *argument, bf_range range)
{
    const request *r = argument;
    for (int64_t share = 1; share < r->shares; share++)
        r->self->objective.job->kernels->combine(1, r->self->sums[share] + range.first, 1,
                                                 r->gradient + range.first, range.count);
}

static void prepare(bf_objective *objective, const double *theta)
{
    loss *self = (loss *)objective;
    bf_network_transpose(self->network, 1, theta, self->transposed);
}

static double evaluate(bf_objective *objective, const double *theta, bf_batch batch,
                       double *gradient)
{
    loss *self = (loss *)objective;
    request r = {self, theta, gradient, batch, count_shares(self, batch.count)};
    if (gradient && batch.count > 1)
        prepare(objective, theta);
    bf_crew_each(objective->job->crew, r.shares, run_share, &r);
    if (gradient && r.shares > 1)
        bf_over_vector(objective->job, objective->size, r.shares - 1, add_shares, &r);
    double *sums = gradient ? gradient : self->sums[0];
    int64_t last = gradient ? objective->size : 0;
    for (int64_t share = 1; share < r.shares; share++)
        sums[last] += self->sums[share][last];
    bf_sum(objective->job, sums, last + 1);
    return sums[last] / batch.divisor;
}

static double descend(bf_objective *objective, double *theta, bf_batch batch, double rate)
{
    loss *self = (loss *)objective;

    if (batch.count > 1)
        prepare(objective, theta);
    tile_work work = {{batch.first, batch.count},
                      batch.first + batch.count,
                      -2 * rate / batch.divisor,
                      true,
                      theta};
    return run_tile(self, self->desks, theta, batch.shuffle, work) / batch.divisor;
}

static void list_active(const bf_objective *objective, int64_t *active)
{
    const bf_network *network = ((const loss *)objective)->network;
    for (const bf_layer *layer = network->layers; layer <= network->layers + network->depth;
         layer++)
        for (int64_t i = 0; i <= layer->inputs; i++)
            for (int64_t unit = 0; unit < layer->units; unit++)
                *active++ = bf_weight_at(layer, i, unit);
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
}

static void linearise(bf_objective *objective, int seat, const double *theta, bf_range rows,
                      double *lines, int64_t pitch)
{
    const loss *self = (const loss *)objective;
    const bf_samples *samples = self->rows->samples;
    const bf_layer *last = &self->network->layers[self->network->depth];
    desk *own = &self->desks[seat];
    bf_pass pass = gather(self, own, theta, objective->all.shuffle, rows);
    bf_forward(&pass);
    const double *outputs = pass.tile->values[self->network->depth];
    for (int64_t k = 0; k < samples->outputs; k++) {
        bf_differentiate(&pass, k);
        for (int64_t i = 0; i < rows.count; i++, lines += pitch) {
            const double *row = pass.x.data + i * samples->pitch;
            write_derivatives(&pass, i, lines);
            lines[objective->unknowns] = outputs[i * last->pitch + k] - bf_targets(samples, row)[k];
            if (samples->weighted) {
                double relative = bf_weight(samples, row) * self->rows->total / self->rows->weight;
                pass.kernels->combine(0, lines, sqrt(relative), lines,
                                      bf_whole_lines(objective->unknowns + 1));
            }
        }
    }
}

double *bf_penalty_mask(bf_pool *pool, const bf_network *network)
{
    double *mask = bf_doubles(pool, network->size);
    for (int l = 0; mask && l <= network->depth; l++)
        for (int64_t at = network->layers[l].weights; at < network->layers[l].biases; at++)
            mask[at] = 1;
    return mask;
}

static void allocate_scratch(bf_pool *pool, loss *self, int64_t batch_rows)
{
    const bf_network *network = self->network;
    int64_t shares = count_shares(self, batch_rows);
    int64_t rows = bf_clamp(self->rows->count, 1, self->objective.tile_rows);
    int seats = bf_crew_size(self->objective.job->crew);
    for (int64_t share = 0; share < count_shares(self, self->rows->count); share++)
        self->sums[share] = bf_doubles(pool, share && share < shares ? network->size + 1 : 1);
    self->transposed = bf_doubles(pool, network->transposed_size);
    self->desks = bf_allocate(pool, seats, sizeof *self->desks);
    for (int seat = 0; seat < seats; seat++) {
        bf_feed feed = bf_feed_new(self->objective.job, pool, self->rows, rows);
        double *gathered = bf_doubles(pool, rows * self->rows->samples->pitch);
        double *memory = bf_doubles(pool, bf_tile_doubles(network, rows));
        if (!memory)
            return;
        self->desks[seat] = (desk){.gathered = gathered, .feed = feed};
        bf_tile_place(&self->desks[seat].tile, network, rows, memory);
    }
}

bf_objective *bf_loss_new(const bf_job *job, bf_pool *pool, const bf_network *network,
                          const bf_rows *rows, int64_t batch_rows)
{
    loss *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    int64_t outputs = rows->samples->outputs;
    *self = (loss){.network = network, .rows = rows, .cost = bf_network_cost(network)};
    self->objective = (bf_objective){
        .job = job,
        .size = network->size,
        .head = network->layers[network->depth].weights,
        .mask = bf_penalty_mask(pool, network),
        .groups = network->layers[0].inputs,
        .group_size = network->layers[0].pitch,
        .all = {.count = rows->count, .divisor = (double)outputs * rows->weight},
        .loss = evaluate,
        .descend = descend,
        .descent_rows = job->processes ? -1 : bf_tile_rows(network),
        .residuals = (double)outputs * rows->total,
        .per_row = outputs,
        .unknowns = network->parameters,
        .tile_rows = bf_tile_rows(network),
        .list_active = list_active,
        .prepare = prepare,
        .linearise = linearise,
    };
    while (self->objective.descent_rows > 0 && count_shares(self, self->objective.descent_rows) > 1)
        self->objective.descent_rows--;
    allocate_scratch(pool, self, batch_rows);
    return bf_ok(job->error) ? &self->objective : NULL;
}
