#include "engine/slices.h"

#include "base/matrix.h"
#include "linalg/block_sizes.h"

#include <math.h>

enum { MAX_SLICES = 8, MAX_TILES = 16, MAX_BATCH = 512, MAX_VECTORS = 1 << 14 };

/* Threads in step crawl on a busy machine. Long waits add up, and are forgiven at a tenth of the
 * time that passes. Once they reach the limit, one thread goes on alone for many times as long. */
static const double FORGIVEN = 0.1, MOST_SECONDS_LOST = 1e-3, TIMES_ALONE = 30;

/* A slice's outputs for one tile. Odd and even updates use different messages, so that a thread
 * can write the next while another still reads the last. */
typedef struct message {
    atomic_llong stamp; /* twice the update's number, plus 1 if its sender is stalled */
    bf_real outputs[];
} message;

/* One thread's view of the batch. */
typedef struct worker {
    _Alignas(64) bf_feed feed;
    bf_range own; /* slices */
    long long update;
    double lost; /* seconds */
    bool stalled;
    int64_t tiles, tiles_scored;
    bf_operand x[MAX_TILES];
    int64_t rows[MAX_TILES];
    bf_real *room[MAX_TILES], *slopes;
    double loss;
} worker;

typedef struct slice {
    _Alignas(64) bf_objective objective;
    bf_slices *whole;
    worker *worker;
    int64_t first_unit;
    bf_network network;
    bf_solver_state state;
    bf_descent descent;
    bf_real *frozen; /* the output weights as they were before this update */
    bf_tile tiles[MAX_TILES];
} slice;

struct bf_slices {
    const bf_job *job;
    const bf_network *network;
    const bf_loss *loss;
    const bf_solver *solver;
    bf_solver_state *state;
    int count;
    double last_run, alone_until;
    int64_t tile_rows;
    message *messages[MAX_SLICES][2][MAX_TILES];
    slice slices[MAX_SLICES];
    worker workers[MAX_SLICES];
};

int bf_slice_count(const bf_network *network, int64_t batch_rows)
{
    int64_t vectors = network->layers[0].span / BF_LANES;
    int64_t work = batch_rows * bf_network_cost(network);
    if (network->depth > 1 || !network->single_output || vectors < BF_VECTORS_FOR_TWO_SLICES ||
        batch_rows > MAX_BATCH || batch_rows * vectors > MAX_VECTORS ||
        work < BF_WORK_FOR_TWO_SLICES)
        return 1;
    int count = 2;
    while (count < MAX_SLICES && vectors >= 2L * count * BF_VECTORS_PER_SLICE &&
           work >= 2L * count * BF_WORK_PER_SLICE)
        count *= 2;
    return count;
}

static bf_pass pass_of(const slice *s, int64_t t, const bf_real *theta)
{
    return (bf_pass){&s->network,     s->whole->job->kernels,    &s->tiles[t], theta, NULL,
                     s->worker->x[t], .rows = s->worker->rows[t]};
}

/* A line takes as long to come from another core as a small tile takes to compute. */
static void fetch_messages(const bf_slices *whole, const worker *w, int64_t t)
{
    for (int i = 0; i < whole->count && w->own.count < whole->count; i++)
        for (int64_t at = 0; at <= w->rows[t]; at += BF_CACHE_LINE)
            __builtin_prefetch((const bf_real *)whole->messages[i][w->update % 2][t] + at);
    __asm__ volatile(""); /* or the compiler takes this function for one without effect */
}

/* Returns the stamp, once it is this update's. */
static long long receive(worker *w, message *m)
{
    double since = 0;
    for (int64_t round = 0;; round++) {
        long long stamp = atomic_load_explicit(&m->stamp, memory_order_acquire);
        if (stamp / 2 == w->update) {
            w->lost += since > 0 ? bf_seconds() - since : 0;
            return stamp;
        }
        if (round == BF_SPINS)
            since = bf_seconds();
        bf_wait(round);
    }
}

/* Waits for every slice's outputs for the next tile, and finds the loss's slopes. */
static void score_tile(const bf_slices *whole, worker *w)
{
    int64_t t = w->tiles_scored++;
    int64_t rows = w->rows[t];
    bf_real *sums = w->slopes + t * whole->tile_rows;
    const bf_real *before = NULL;
    for (int i = 0; i < whole->count; i++) {
        message *m = whole->messages[i][w->update % 2][t];
        w->stalled |= receive(w, m) % 2;
        if (i == 0)
            before = m->outputs;
        for (int64_t row = 0; i > 0 && row < rows; row++)
            sums[row] = before[row] + m->outputs[row];
        before = i > 0 ? sums : before;
    }
    w->loss += whole->loss->over_rows(w->feed.rows->samples, w->x[t].data, rows, sums, 1, sums);
}

/* The forward pass is done by now. A tile's messages travel while the tile before is worked on. */
static double backward(slice *s, const bf_real *theta, bf_batch batch, bf_real factor,
                       bf_real *sums, bool add)
{
    worker *w = s->worker;
    for (int64_t t = 0; t < w->tiles; t++) {
        if (t == w->tiles_scored) {
            score_tile(s->whole, w);
            if (t + 1 < w->tiles)
                fetch_messages(s->whole, w, t + 1);
        }
        s->tiles[t].delta[1] = w->slopes + t * s->whole->tile_rows;
        bf_pass pass = pass_of(s, t, theta);
        bf_backward(&pass, factor, add || t > 0, sums);
    }
    if (s->first_unit > 0) /* the output's bias belongs to the first slice */
        sums[s->network.layers[1].biases] = 0;
    return w->loss / batch.divisor;
}

static bf_value gradient_of(bf_objective *objective, const bf_real *theta, bf_batch batch,
                            bf_real *gradient)
{
    double loss =
        backward((slice *)objective, theta, batch, (bf_real)(1 / batch.divisor), gradient, false);
    return (bf_value){loss, loss};
}

static double descend(bf_objective *objective, bf_real *theta, bf_batch batch, double rate)
{
    slice *s = (slice *)objective;
    int64_t head = s->descent.problem.head;
    if (s->worker->tiles > 1)
        bf_copy(s->frozen + head, theta + head, objective->size - head);
    return backward(s, s->worker->tiles > 1 ? s->frozen : theta, batch,
                    (bf_real)(-rate / batch.divisor), theta, true);
}

double bf_slices_step(bf_slices *slices, int64_t seat, bf_batch batch, double rate)
{
    worker *w = &slices->workers[seat];
    slice *first = slices->slices + w->own.first, *end = first + w->own.count;
    w->update++;
    w->tiles = w->tiles_scored = 0;
    w->loss = 0;
    for (int64_t done = 0; done < batch.count; done += slices->tile_rows) {
        int64_t t = w->tiles++, rows = w->rows[t] = bf_min(slices->tile_rows, batch.count - done);
        bf_range next = {batch.first + done + rows, slices->tile_rows};
        w->x[t] =
            bf_feed_rows(&w->feed, batch.shuffle, (bf_range){batch.first + done, rows}, w->room[t]);
        if (batch.shuffle.count > 0)
            bf_feed_ahead(&w->feed, batch.shuffle, next, 0);
        for (slice *s = first; s < end; s++) {
            message *m = slices->messages[s - slices->slices][w->update % 2][t];
            for (int64_t at = BF_CACHE_LINE; at <= rows; at += BF_CACHE_LINE)
                __builtin_prefetch((bf_real *)m + at, 1);
            bf_pass pass = pass_of(s, t, s->state.theta);
            bf_forward(&pass);
            if (t > 0 && done + rows == batch.count && s + 1 == end)
                fetch_messages(slices, w, 0);
            bf_copy(m->outputs, s->tiles[t].values[1], rows);
            atomic_store_explicit(&m->stamp, 2 * w->update + (w->lost > MOST_SECONDS_LOST),
                                  memory_order_release);
        }
        if (batch.shuffle.count > 0)
            bf_feed_ahead(&w->feed, batch.shuffle, next, 1);
    }
    double loss = 0;
    for (slice *s = first; s < end; s++)
        loss = slices->solver->step(&s->descent, batch, rate);
    return loss;
}

bool bf_slices_stalled(const bf_slices *slices, int64_t seat)
{
    return slices->workers[seat].stalled;
}

void bf_slices_run(bf_slices *slices, bf_task *updates, void *argument)
{
    double now = bf_seconds(), lost = 0;
    for (int seat = 0; seat < slices->count; seat++) {
        lost = fmax(lost, slices->workers[seat].lost);
        slices->workers[seat].lost = 0;
    }
    lost = fmax(0, lost - FORGIVEN * (now - slices->last_run));
    slices->last_run = now;
    if (lost > MOST_SECONDS_LOST)
        slices->alone_until = now + TIMES_ALONE * lost;
    int seats =
        now < slices->alone_until ? 1 : (int)bf_min(slices->count, bf_crew_size(slices->job->crew));
    for (int seat = 0; seat < seats; seat++) {
        worker *w = &slices->workers[seat];
        w->own = bf_part(slices->count, seats, seat);
        w->update = slices->workers[0].update;
        w->lost = seats > 1 ? lost : 0;
        w->stalled = false;
        for (int64_t i = 0; i < w->own.count; i++)
            slices->slices[w->own.first + i].worker = w;
    }
    bf_crew_each(slices->job->crew, seats, updates, argument);
}

static void move(bf_real *whole, bf_real *part, int64_t count, bool joining)
{
    bf_copy(joining ? whole : part, joining ? part : whole, count);
}

/* Between the whole network's state and a slice's. */
static void move_state(const bf_slices *slices, slice *s, bool joining)
{
    const bf_layer *all = slices->network->layers, *own = s->network.layers;
    for (int64_t v = -1; v < s->state.vector_count; v++) {
        bf_real *whole =
            v < 0 ? slices->state->theta : slices->state->vectors + v * slices->network->size;
        bf_real *part = v < 0 ? s->state.theta : s->state.vectors + v * s->network.size;
        for (int64_t j = 0; j <= own->inputs; j++)
            move(whole + bf_weight_at(all, j, s->first_unit), part + bf_weight_at(own, j, 0),
                 own->units, joining);
        move(whole + all[1].weights + s->first_unit, part + own[1].weights, own->units, joining);
        move(whole + all[1].biases, part + own[1].biases, s->first_unit == 0, joining);
    }
    bf_solver_state *from = joining ? &s->state : slices->state,
                    *to = joining ? slices->state : &s->state;
    memcpy(to->numbers, from->numbers, sizeof to->numbers);
}

void bf_slices_join(bf_slices *slices)
{
    for (int i = 0; i < slices->count; i++)
        move_state(slices, &slices->slices[i], true);
}

static void shape_slice(bf_slices *slices, bf_pool *pool, int index,
                        const bf_solver_settings *settings)
{
    slice *s = &slices->slices[index];
    const bf_layer *hidden = slices->network->layers;
    bf_range vectors = bf_part(hidden->span / BF_LANES, slices->count, index);
    s->whole = slices;
    s->first_unit = vectors.first * BF_LANES;
    bf_widths units = {1, {bf_min(vectors.count * BF_LANES, hidden->units - s->first_unit)}};
    bf_network_shape(pool->error, &s->network, hidden->inputs, NULL, &units, 1,
                     slices->network->activation);
    int64_t size = s->network.size, kept = slices->state->vector_count;
    s->state =
        (bf_solver_state){bf_reals(pool, size), bf_reals(pool, kept * size), .vector_count = kept};
    s->frozen = bf_reals(pool, size);
    /* Its own threads are busy, so the solver gets none. */
    bf_job *alone = bf_allocate(pool, 1, sizeof *alone);
    if (alone)
        *alone = (bf_job){.error = pool->error, .kernels = slices->job->kernels};
    s->objective = (bf_objective){.job = alone, .size = size, .evaluate = gradient_of};
    s->descent =
        (bf_descent){{&s->objective, descend, MAX_BATCH, NULL, s->network.layers[1].weights},
                     *settings,
                     &s->state,
                     .gradient = bf_reals(pool, size + 1)};
    bf_penalise(pool, &s->network, settings->l2, 0, &s->descent.problem);
}

static void allocate_tiles(bf_slices *slices, bf_pool *pool, int index, const bf_rows *rows,
                           int64_t batch_rows)
{
    slice *s = &slices->slices[index];
    worker *w = &slices->workers[index];
    for (int64_t t = 0; t < bf_divide_up(batch_rows, slices->tile_rows); t++) {
        w->room[t] = bf_reals(pool, slices->tile_rows * rows->samples->pitch);
        for (int parity = 0; parity < 2; parity++)
            slices->messages[index][parity][t] =
                bf_allocate(pool, 1 + slices->tile_rows + BF_CACHE_LINE, sizeof(bf_real));
        bf_real *memory = bf_reals(pool, bf_tile_reals(&s->network, slices->tile_rows));
        if (memory)
            bf_tile_place(&s->tiles[t], &s->network, slices->tile_rows, memory);
    }
    w->feed = bf_feed_new(slices->job, pool, rows, slices->tile_rows);
    w->slopes = bf_reals(pool, batch_rows);
}

bf_slices *bf_slices_new(bf_pool *pool, bf_network_loss of, int64_t batch_rows,
                         const bf_solver *solver, const bf_solver_settings *settings,
                         bf_solver_state *state)
{
    bf_slices *slices = bf_allocate(pool, 1, sizeof *slices);
    if (!slices)
        return NULL;
    slices->job = of.job;
    slices->network = of.network;
    slices->loss = of.loss;
    slices->solver = solver;
    slices->state = state;
    slices->count = bf_slice_count(of.network, batch_rows);
    for (int i = 0; i < slices->count; i++)
        shape_slice(slices, pool, i, settings);
    int64_t most = bf_max(bf_tile_rows(&slices->slices[0].network), MAX_BATCH / MAX_TILES);
    slices->tile_rows = bf_divide_up(batch_rows, bf_divide_up(batch_rows, most));
    for (int i = 0; i < slices->count; i++)
        allocate_tiles(slices, pool, i, of.rows, batch_rows);
    for (int i = 0; i < slices->count && bf_ok(pool->error); i++)
        move_state(slices, &slices->slices[i], false);
    return bf_ok(pool->error) ? slices : NULL;
}
