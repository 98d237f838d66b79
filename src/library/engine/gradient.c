/* A batch is cut into parts by its shape alone, and the parts are summed in a fixed order, so
 * the result has the same bits on any number of threads. */
#include "engine/gradient.h"

#include "base/matrix.h"
#include "linalg/block_sizes.h"
#include "optim/penalty.h"

enum { MOST_PARTS = 64 };

/* A sum of floats loses digits as it grows, so after this many tiles it moves into doubles. */
static const int64_t TILES_IN_SUM = BF_BY_PRECISION(INT64_MAX, 16);

typedef struct part_loss {
    _Alignas(64) double loss;
} part_loss;

typedef struct mean_loss {
    bf_objective objective;
    bf_network_loss of;
    int64_t cost, tile_rows;
    bf_real *transposed; /* for each seat: a copy costs less to make than to fetch from a core */
    bf_workspace *workspaces;
    double *carried;   /* for each seat, the gradient of a long part's earlier tiles */
    double *exchanged; /* with other processes: the gradient, then the loss */
    bf_real *gradients[MOST_PARTS];
    part_loss losses[MOST_PARTS];
} mean_loss;

typedef struct request {
    _Alignas(64) mean_loss *self;
    const bf_real *theta;
    bf_real *gradient;
    bf_batch batch;
    int64_t parts;
} request;

static int64_t count_parts(const mean_loss *self, int64_t rows)
{
    int64_t parts = 1;
    while (parts < MOST_PARTS && rows >= 2 * parts * (parts > 1 ? BF_PART_ROWS : BF_HALF_ROWS) &&
           rows * self->cost >= 2 * parts * BF_PART_WORK &&
           (parts == 1 || parts * self->of.network->size <= BF_MOST_PART_SUMS))
        parts *= 2;
    return parts;
}

typedef struct tile_work {
    bf_range rows;
    int64_t next;   /* where this thread's next tile is likely to start */
    bf_real factor; /* and the rest as for bf_backward; with no sums, only the loss is found */
    bool add;
    bf_real *sums;
    bool transpose; /* the seat does not yet have these weights transposed */
} tile_work;

/* Returns the sum of the losses. */
static inline double run_tile(const mean_loss *self, int seat, const bf_real *theta,
                              bf_shuffle shuffle, tile_work work)
{
    bf_workspace *own = &self->workspaces[seat];
    bf_real *transposed =
        work.sums ? self->transposed + seat * self->of.network->transposed_size : NULL;
    if (work.transpose)
        bf_transpose_with(own->feed.kernels, self->of.network, 1, theta, transposed);
    bf_operand x = bf_feed_rows(&own->feed, shuffle, work.rows, own->gathered);
    bf_pass pass = {self->of.network,       own->feed.kernels, &own->tile, theta, transposed, x,
                    .rows = work.rows.count};
    if (self->of.dropout > 0 && work.sums && shuffle.count > 0) {
        pass.dropout = self->of.dropout;
        pass.key = bf_mix(shuffle.key, (uint64_t)work.rows.first);
    }
    if (shuffle.count > 0)
        bf_feed_ahead(&own->feed, shuffle, (bf_range){work.next, work.rows.count}, 0);
    bf_forward(&pass);
    if (shuffle.count > 0)
        bf_feed_ahead(&own->feed, shuffle, (bf_range){work.next, work.rows.count}, 1);
    int depth = self->of.network->depth;
    double sum = self->of.loss->over_rows(
        self->of.rows->samples, pass.x.data, pass.rows, own->tile.values[depth],
        self->of.network->layers[depth].pitch, own->tile.delta[depth]);
    if (work.sums)
        bf_backward(&pass, work.factor, work.add, work.sums);
    return sum;
}

/* Adds the sums so far to the carried ones. The last time, all return to `sums`. */
static void carry(bf_real *sums, double *carried, int64_t size, bool last)
{
    for (int64_t i = 0; i < size; i++)
        carried[i] += sums[i];
    for (int64_t i = 0; last && i < size; i++) {
        sums[i] = (bf_real)carried[i];
        carried[i] = 0;
    }
}

static void run_part(void *argument, int64_t part, int seat)
{
    const request *r = argument;
    mean_loss *self = r->self;
    bf_real *sums = part == 0 || !r->gradient ? r->gradient : self->gradients[part];
    bf_range rows = bf_part(r->batch.count, r->parts, part);
    int64_t tiles = bf_divide_up(rows.count, self->tile_rows), first = r->batch.first + rows.first;
    int64_t size = self->objective.size;
    bool transpose = sums && rows.count > 1 && part == seat; /* the seat's first part */
    double loss = 0;
    if (tiles == 0 && sums)
        bf_zero(sums, size);
    for (int64_t t = 0; t < tiles; t++) {
        tile_work work = {bf_part(rows.count, tiles, t), 0,    (bf_real)(1 / r->batch.divisor),
                          t % TILES_IN_SUM > 0,          sums, transpose && t == 0};
        bool last = t + 1 == tiles;
        work.rows.first += first;
        work.next = last ? first + r->batch.count : work.rows.first + work.rows.count;
        loss += run_tile(self, seat, r->theta, r->batch.shuffle, work);
        if (sums && tiles > TILES_IN_SUM && (last || (t + 1) % TILES_IN_SUM == 0))
            carry(sums, self->carried + seat * size, size, last);
    }
    self->losses[part].loss = loss;
}

static void add_parts(void *argument, bf_range range)
{
    const request *r = argument;
    for (int64_t part = 1; part < r->parts; part++)
        r->self->objective.job->kernels->combine(1, r->self->gradients[part] + range.first, 1,
                                                 r->gradient + range.first, range.count);
}

/* Returns the sum of the losses. */
static double sum_over_processes(const mean_loss *self, bf_real *gradient, double loss)
{
    int64_t size = gradient ? self->objective.size : 0;
    for (int64_t i = 0; i < size; i++)
        self->exchanged[i] = gradient[i];
    self->exchanged[size] = loss;
    bf_sum(self->objective.job, self->exchanged, size + 1);
    for (int64_t i = 0; i < size; i++)
        gradient[i] = (bf_real)self->exchanged[i];
    return self->exchanged[size];
}

static bf_value evaluate(bf_objective *objective, const bf_real *theta, bf_batch batch,
                         bf_real *gradient)
{
    mean_loss *self = (mean_loss *)objective;
    request r = {self, theta, gradient, batch, count_parts(self, batch.count)};
    bf_crew_each(objective->job->crew, r.parts, run_part, &r);
    if (gradient && r.parts > 1)
        bf_over_vector(objective->job, objective->size, r.parts - 1, add_parts, &r);
    double loss = 0;
    for (int64_t part = 0; part < r.parts; part++)
        loss += self->losses[part].loss;
    if (objective->job->processes)
        loss = sum_over_processes(self, gradient, loss);
    return (bf_value){loss / batch.divisor, loss / batch.divisor};
}

static double descend(bf_objective *objective, bf_real *theta, bf_batch batch, double rate)
{
    mean_loss *self = (mean_loss *)objective;
    tile_work work = {{batch.first, batch.count},
                      batch.first + batch.count,
                      (bf_real)(-rate / batch.divisor),
                      true,
                      theta,
                      batch.count > 1};
    return run_tile(self, 0, theta, batch.shuffle, work) / batch.divisor;
}

bf_real *bf_penalty_mask(bf_pool *pool, const bf_network *network)
{
    bf_real *mask = bf_reals(pool, network->size);
    for (int l = 0; mask && l <= network->depth; l++)
        for (int64_t at = network->layers[l].weights; at < network->layers[l].biases; at++)
            mask[at] = 1;
    for (int64_t at = network->bends.heights;
         mask && bf_network_bends(network) && at < network->size; at++)
        mask[at] = 1;
    return mask;
}

void bf_penalise(bf_pool *pool, const bf_network *network, double l2, double sparsity,
                 bf_problem *problem)
{
    if (l2 == 0 && sparsity == 0)
        return;
    bf_penalty penalty = {l2, sparsity, bf_penalty_mask(pool, network), network->layers[0].inputs,
                          network->layers[0].pitch};
    problem->objective = bf_with_penalty(pool, problem->objective, penalty);
    problem->shortcut_rows = -1;
}

bf_workspace *bf_workspaces_new(bf_pool *pool, const bf_network_loss *of)
{
    int64_t rows = bf_clamp(of->rows->count, 1, bf_tile_rows(of->network));
    int seats = bf_crew_size(of->job->crew);
    bf_workspace *all = bf_allocate(pool, seats, sizeof *all);
    for (int seat = 0; all && seat < seats; seat++) {
        all[seat].feed = bf_feed_new(of->job, pool, of->rows, rows);
        all[seat].gathered = bf_reals(pool, rows * of->rows->samples->pitch);
        bf_real *memory = bf_reals(pool, bf_tile_reals(of->network, rows));
        if (!memory)
            return NULL;
        bf_tile_place(&all[seat].tile, of->network, rows, memory);
    }
    return all;
}

bf_problem bf_network_problem(bf_pool *pool, bf_network_loss of, int64_t batch_rows)
{
    const bf_network *network = of.network;
    mean_loss *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return (bf_problem){0};
    *self = (mean_loss){.objective = {of.job, network->size, bf_all_rows(of.rows), evaluate},
                        .of = of,
                        .cost = bf_network_cost(network),
                        .tile_rows = bf_tile_rows(network)};
    int64_t parts = count_parts(self, batch_rows);
    int64_t seats = bf_min(parts, bf_crew_size(of.job->crew));
    for (int64_t part = 1; part < parts; part++)
        self->gradients[part] = bf_reals(pool, network->size);
    if (bf_divide_up(batch_rows, self->tile_rows) > TILES_IN_SUM)
        self->carried = bf_doubles(pool, seats * network->size);
    if (of.job->processes)
        self->exchanged = bf_doubles(pool, network->size + 1);
    self->transposed = bf_reals(pool, seats * network->transposed_size);
    self->workspaces = bf_workspaces_new(pool, &of);
    int64_t shortcut_rows = of.job->processes ? -1 : self->tile_rows;
    while (shortcut_rows > 0 && count_parts(self, shortcut_rows) > 1)
        shortcut_rows--;
    return (bf_problem){self->workspaces ? &self->objective : NULL, descend, shortcut_rows, NULL,
                        network->layers[network->depth].weights};
}
