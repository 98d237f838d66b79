#include "engine/blocked.h"

#include "base/matrix.h"
#include "linalg/block_sizes.h"

/* Of the rate times l2. Much more, and c would vanish within a block. */
static const double MOST_SHRINKING = 0.1;

/* One update of a block. */
typedef struct update {
    bf_range rows;    /* within the block */
    double factor;    /* of the gradient of its rows' sum of losses */
    double shrinking; /* the part of each weight that the penalty takes */
} update;

struct bf_blocked {
    bf_network_loss of;
    int64_t batch_rows;
    double l2;
    bf_real *theta, *transposed;
    bf_feed feed;
    bf_tile tile;
    update *updates;
    bf_real *gathered, *u; /* with the pitch of the samples */
    int64_t gram_pitch;
    bf_real *u_transposed, *gram;
    bf_real *shrunk_x, *mask, *unshrunk; /* for a penalty; the last is theta before an update */
};

int64_t bf_block_updates(bf_network_loss of, int64_t batch_rows, double rate_times_l2)
{
    bf_block_sizes sizes = bf_block_sizes_in_use();
    if (batch_rows > sizes.most_blocked_batch || batch_rows >= of.rows->count ||
        rate_times_l2 > MOST_SHRINKING)
        return 1;
    return bf_min(sizes.block, bf_tile_rows(of.network)) / batch_rows;
}

bf_blocked *bf_blocked_new(bf_pool *pool, bf_network_loss of, int64_t batch_rows, double l2,
                           bf_real *theta)
{
    bf_blocked *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    const bf_network *network = of.network;
    int64_t count = bf_block_updates(of, batch_rows, 0), rows = count * batch_rows;
    int64_t pitch = of.rows->samples->pitch, gram_pitch = bf_padded(rows);
    *self = (bf_blocked){of,
                         batch_rows,
                         l2,
                         theta,
                         .transposed = bf_reals(pool, network->transposed_size),
                         .feed = bf_feed_new(of.job, pool, of.rows, rows),
                         .updates = bf_allocate(pool, count, sizeof(update)),
                         .gathered = bf_reals(pool, rows * pitch),
                         .u = bf_reals(pool, rows * pitch),
                         .gram_pitch = gram_pitch,
                         .u_transposed = bf_reals(pool, pitch * gram_pitch),
                         .gram = bf_reals(pool, rows * gram_pitch)};
    if (l2 > 0) {
        self->shrunk_x = bf_reals(pool, rows * pitch);
        self->mask = bf_penalty_mask(pool, network);
        self->unshrunk = bf_reals(pool, network->size);
    }
    bf_real *memory = bf_reals(pool, bf_tile_reals(network, rows));
    if (!memory)
        return NULL;
    bf_tile_place(&self->tile, network, rows, memory);
    return self;
}

/* Returns how many there are. */
static int plan_updates(const bf_blocked *self, const bf_updates *all)
{
    int count = 0;
    double per_row = (double)all->rows.count / all->rows.divisor;
    for (int64_t first = 0; first < all->rows.count; first += self->batch_rows, count++) {
        int64_t rows = bf_min(self->batch_rows, all->rows.count - first);
        double rate = all->rate - count * all->fall;
        self->updates[count] =
            (update){{first, rows}, -rate * per_row / (double)rows, 2 * rate * self->l2};
    }
    return count;
}

/* Multiplies these rows' inputs by one factor, and the 1 that follows them by another. */
static inline void scale_rows(const bf_blocked *self, bf_operand x, bf_range rows,
                              double for_inputs, double for_bias, bf_real *out)
{
    out += rows.first * x.pitch;
    self->feed.kernels->outer(&(bf_real){(bf_real)for_inputs}, 1, x.data + rows.first * x.pitch,
                              rows.count * x.pitch, out);
    for (int64_t i = 0; for_bias != for_inputs && i < rows.count; i++)
        out[i * x.pitch + self->of.network->layers[0].inputs] = (bf_real)for_bias;
}

/* With a penalty it also finds the shrunk x. Returns c at the end of the block. */
static double find_u(const bf_blocked *self, bf_operand x, int64_t rows, int count)
{
    const update *each = self->updates;
    if (self->l2 == 0 && each[0].factor == each[count - 1].factor &&
        each[0].rows.count == each[count - 1].rows.count) {
        scale_rows(self, x, (bf_range){0, rows}, each->factor, each->factor, self->u);
        return 1;
    }
    double c = 1;
    for (int k = 0; k < count; k++) {
        if (self->l2 > 0)
            scale_rows(self, x, each[k].rows, c, 1, self->shrunk_x);
        c *= 1 - each[k].shrinking;
        scale_rows(self, x, each[k].rows, each[k].factor / c, each[k].factor, self->u);
    }
    return c;
}

static void find_sums_and_gram(const bf_blocked *self, bf_operand x, int64_t rows)
{
    const bf_layer *layer = self->of.network->layers;
    bf_product(rows, layer->span, layer->inputs + 1, x, (bf_operand){self->theta, layer->pitch},
               self->tile.values[0], layer->pitch);
    self->feed.kernels->transpose(self->u, x.pitch, rows, layer->inputs + 1, self->u_transposed,
                                  self->gram_pitch);
    bf_product(rows, self->gram_pitch, layer->inputs + 1, x,
               (bf_operand){self->u_transposed, self->gram_pitch}, self->gram, self->gram_pitch);
}

/* The layers after the first shrink at every update. Returns their weights as they were. */
static const bf_real *shrink_other_layers(const bf_blocked *self, double shrinking)
{
    int64_t first = self->of.network->layers[1].weights, count = self->of.network->size - first;
    self->feed.kernels->copy(self->theta + first, self->unshrunk + first, count);
    self->feed.kernels->penalty(self->unshrunk + first, self->mask + first, (bf_real)-shrinking,
                                self->theta + first, count);
    return self->unshrunk;
}

/* For the rows from `first` on, where d holds the deltas of those before. */
static inline void forward(const bf_blocked *self, const bf_pass *pass, int64_t first,
                           const bf_real *d)
{
    const bf_network *network = pass->network;
    const bf_layer *layer = network->layers;
    bool shallow = network->depth == 1 && network->single_output;
    for (int64_t i = 0; i < pass->rows; i++) {
        bf_correction correction = {.values = pass->tile->values[0] + i * layer->pitch,
                                    .factors = self->gram + (first + i) * self->gram_pitch,
                                    .terms = d,
                                    .weights = shallow ? pass->theta + layer[1].weights : NULL,
                                    .count = first,
                                    .span = layer->span,
                                    .pitch = layer->pitch};
        bf_real output =
            pass->kernels->activations[network->activation].apply_corrected(&correction);
        if (shallow)
            pass->tile->values[1][i] = output;
    }
    if (!shallow)
        bf_forward_after_first(pass);
}

/* Updates every layer but the first, whose deltas it returns. The losses are sums over rows. */
static const bf_real *update_other_layers(bf_blocked *self, bf_operand x, int count,
                                          bf_losses *losses)
{
    const bf_network *network = self->of.network;
    int64_t depth = network->depth, pitch = network->layers[0].pitch;
    bf_tile *tile = &self->tile;
    bf_real *values = tile->values[0], *delta = tile->delta[0];
    bf_pass pass = {network, self->feed.kernels, tile, self->theta, self->transposed, x, .rows = 0};
    const bf_real *d = NULL;
    for (const update *next = self->updates; next < self->updates + count; next++) {
        int64_t first = next->rows.first;
        /* Only the first layer's rows are kept, so only they move along the tile. */
        tile->values[0] = values + first * pitch;
        tile->delta[0] = delta + first * pitch;
        pass.x.data = x.data + first * x.pitch;
        pass.rows = next->rows.count;
        if (self->l2 > 0)
            pass.theta = shrink_other_layers(self, next->shrinking);
        if (pass.rows > 1)
            bf_transpose_with(pass.kernels, network, 1, pass.theta, self->transposed);
        forward(self, &pass, first, d);
        losses->mean += self->of.loss->over_rows(self->of.rows->samples, pass.x.data, pass.rows,
                                                 tile->values[depth], network->layers[depth].pitch,
                                                 tile->delta[depth]);
        const bf_real *own = bf_backward_to_first(&pass, (bf_real)next->factor, true, self->theta);
        if (first == 0) {
            d = own;
            losses->first = losses->mean;
        }
    }
    tile->values[0] = values;
    tile->delta[0] = delta;
    return d;
}

bf_losses bf_blocked_step(bf_blocked *self, const bf_updates *updates)
{
    const bf_layer *layer = self->of.network->layers;
    bf_shuffle shuffle = updates->rows.shuffle;
    int64_t rows = updates->rows.count;
    bf_range next = {updates->rows.first + rows, rows};
    bf_operand x =
        bf_feed_rows(&self->feed, shuffle, (bf_range){updates->rows.first, rows}, self->gathered);
    int count = plan_updates(self, updates);
    double c = find_u(self, x, rows, count);
    if (shuffle.count > 0)
        bf_feed_ahead(&self->feed, shuffle, next, 0);
    find_sums_and_gram(self, (bf_operand){self->l2 > 0 ? self->shrunk_x : x.data, x.pitch}, rows);
    if (shuffle.count > 0)
        bf_feed_ahead(&self->feed, shuffle, next, 1);
    bf_losses sums = {0};
    const bf_real *d = update_other_layers(self, x, count, &sums);
    bf_cross_product(layer->inputs + 1, layer->span, rows, 1, (bf_operand){self->u, x.pitch},
                     (bf_operand){d, layer->pitch}, true, self->theta, layer->pitch);
    if (self->l2 > 0)
        self->feed.kernels->combine((bf_real)(c - 1), self->theta, 1, self->theta, layer->biases);
    double first_part = (double)self->updates->rows.count / (double)rows;
    return (bf_losses){sums.first / (first_part * updates->rows.divisor),
                       sums.mean / updates->rows.divisor};
}
