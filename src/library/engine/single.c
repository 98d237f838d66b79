/* Compiled only with BF_SINGLE. Of the tables that come from the other side, it reads the names. */
#include "engine/single.h"

#include <string.h>

/* The squares of errors must fit a float, with room for their sums. */
static const double LARGEST = 1e15;

struct bf_single {
    const bf_network *original;
    bf_double_state doubles;
    bf_job job;
    bf_network network;
    bf_samples samples;
    bf_rows rows;
    bf_solver_state state;
    bf_stepper *stepper;
};

typedef struct rounding {
    const bf_rows *rows;
    float *values;
    int64_t parts;
    bool too_large[BF_MAX_PARTS];
} rounding;

/* The weights get a mean of 1, since they may have any size. */
static void round_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    rounding *r = argument;
    const bf_samples *samples = r->rows->samples;
    bf_range rows = bf_part(r->rows->count, r->parts, part);
    int64_t pitch = samples->pitch, size = bf_unweighted_size(samples);
    double mean_weight = r->rows->weight / r->rows->total;
    int too_large = 0;
    for (int64_t i = rows.first; i < rows.first + rows.count; i++) {
        const double *from = bf_row(r->rows, i);
        float *to = r->values + i * pitch;
        for (int64_t j = 0; j < size; j++) {
            to[j] = (float)from[j];
            too_large |= fabsf(to[j]) > (float)LARGEST;
        }
        if (samples->weighted)
            to[size] = (float)(from[size] / mean_weight);
    }
    r->too_large[part] = too_large;
}

static void round_rows(bf_single *self, bf_pool *pool, const bf_rows *rows)
{
    const bf_samples *all = rows->samples;
    rounding r = {rows,
                  bf_reals(pool, rows->count * all->pitch),
                  bf_light_parts(rows->count, all->pitch),
                  {false}};
    if (!r.values)
        return;
    bf_crew_each(self->job.crew, r.parts, round_part, &r);
    for (int64_t part = 0; part < r.parts; part++)
        if (r.too_large[part])
            bf_fail(pool->error, BENDFIT_ERROR_DATA,
                    "a value above %g is too large for single precision; scale the data, or use "
                    "double precision",
                    LARGEST);
    self->samples = (bf_samples){rows->count, all->inputs,   all->outputs,
                                 all->pitch,  all->weighted, .singles = r.values};
    self->rows = (bf_rows){&self->samples, NULL, rows->count, rows->total, rows->total};
}

static void convert_row(double *wide, float *narrow, int64_t count, bool returning)
{
    for (int64_t i = 0; returning && i < count; i++)
        wide[i] = narrow[i];
    for (int64_t i = 0; !returning && i < count; i++)
        narrow[i] = (float)wide[i];
}

/* Between the two layouts of a vector like theta. Padding is left alone. */
static void convert(const bf_single *self, double *doubles, float *floats, bool returning)
{
    for (int l = 0; l <= self->network.depth; l++) {
        const bf_layer *layer = &self->network.layers[l];
        for (int64_t i = 0; i <= layer->inputs; i++)
            convert_row(doubles + bf_weight_at(&self->original->layers[l], i, 0),
                        floats + bf_weight_at(layer, i, 0), layer->units, returning);
    }
    const bf_bend_layer *wide = &self->original->bends, *narrow = &self->network.bends;
    for (int64_t row = 0; row < 2 * wide->plan.knots; row++)
        convert_row(doubles + wide->heights + row * wide->span,
                    floats + narrow->heights + row * narrow->span, wide->plan.count, returning);
}

static void convert_vectors(const bf_single *self, bool returning)
{
    for (int64_t v = 0; v < self->state.vector_count; v++)
        convert(self, self->doubles.vectors + v * self->original->size,
                self->state.vectors + v * self->network.size, returning);
}

static void round_state(bf_single *self, bf_pool *pool)
{
    int64_t size = self->network.size, count = self->doubles.vector_count;
    self->state = (bf_solver_state){bf_reals(pool, size), bf_reals(pool, count * size),
                                    .vector_count = count};
    if (!bf_ok(pool->error))
        return;
    convert(self, self->doubles.theta, self->state.theta, false);
    convert_vectors(self, false);
    memcpy(self->state.numbers, self->doubles.numbers, sizeof self->state.numbers);
}

void bf_single_return(const bf_single *single, bool whole)
{
    convert(single, single->doubles.theta, single->state.theta, true);
    if (!whole)
        return;
    convert_vectors(single, true);
    memcpy(single->doubles.numbers, single->state.numbers, sizeof single->state.numbers);
}

static const bf_kernels *kernels_named(const char *name)
{
    int index = 0;
    while (strcmp(bf_instructions_name(index), name) != 0)
        index++;
    return bf_kernels_for(index);
}

bf_single *bf_single_new(bf_pool *pool, const bf_training *training, bf_double_state state)
{
    bf_single *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    const bf_network_loss *of = &training->of;
    *self = (bf_single){of->network, state, .job = *of->job};
    self->job.kernels = kernels_named(of->job->kernels->name);
    bf_widths hidden = bf_network_widths(of->network);
    bf_network_shape(pool->error, &self->network, of->rows->samples->inputs,
                     bf_network_bends(of->network), &hidden, of->rows->samples->outputs,
                     of->network->activation);
    bf_lay_out_bends(pool, &self->network.bends, self->network.inputs);
    round_rows(self, pool, of->rows);
    round_state(self, pool);

    bf_training own = *training;
    own.of = (bf_network_loss){&self->job, &self->network, bf_find_loss(of->loss->name),
                               &self->rows, of->dropout};
    own.solver = bf_find_solver(training->solver->name);
    self->stepper = bf_stepper_new(pool, &own, &self->state);
    return self->stepper ? self : NULL;
}

bf_stepper *bf_single_stepper(const bf_single *single)
{
    return single->stepper;
}
