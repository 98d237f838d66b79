/* With weights W into the units and c out of them, an output's slope by input j is the sum over the
 * units of A W_j, where A = c act'. A changes with a unit's sum by A q, where q = act'' / act'. */
#include "engine/slope_loss.h"

#include "base/matrix.h"

enum { MOST_PARTS = 8 };

/* One thread's memory, beside its workspace. All but the last are a tile's rows x units. */
typedef struct scratch {
    double *unit_slopes, *gains, *curvatures, *pulls; /* act', A, q, and the errors times W */
    double *errors;                                   /* rows x inputs */
} scratch;

typedef struct slope_loss {
    bf_objective objective, *inner;
    bf_residuals residuals, *inner_residuals;
    bf_network_loss of;
    bf_workspace *workspaces;
    scratch *scratches;
    int64_t parts;
    double *sums[MOST_PARTS]; /* each part's gradient, then its loss */
    const double *theta;
    bool with_gradient;
} slope_loss;

static bf_pass begin_tile(const slope_loss *self, int seat, const double *theta, bf_range rows,
                          bool curved)
{
    const bf_network *network = self->of.network;
    bf_workspace *own = &self->workspaces[seat];
    const scratch *s = &self->scratches[seat];
    bf_operand x = bf_feed_rows(&own->feed, (bf_shuffle){0}, rows, own->gathered);
    bf_pass pass = {network, own->feed.kernels, &own->tile, theta, NULL, x, .rows = rows.count};
    bf_forward(&pass);
    const bf_activation *activation = &pass.kernels->activations[network->activation];
    int64_t count = rows.count * network->layers->pitch;
    for (int64_t at = 0; at < count; at++)
        s->unit_slopes[at] = 1;
    for (int64_t at = 0; curved && at < count; at++)
        s->curvatures[at] = activation->curvature(own->tile.values[0][at]);
    activation->times_slope(own->tile.values[0], s->unit_slopes, count);
    return pass;
}

/* The root of the weight of row i's slopes. */
static double root_weight(const slope_loss *self, int64_t i)
{
    const bf_rows *rows = self->of.rows;
    return sqrt(rows->samples->slope_weight * bf_weight(rows->samples, bf_row(rows, i)) *
                rows->total / rows->weight);
}

/* Sets A, and each slope's error, which is NaN if the slope is not known. */
static void find_errors(const slope_loss *self, const bf_pass *pass, int64_t first, int64_t output,
                        const scratch *s)
{
    const bf_rows *rows = self->of.rows;
    const bf_layer *layer = self->of.network->layers;
    const double *outward = pass->theta + bf_weight_at(layer + 1, 0, output);
    for (int64_t i = 0; i < pass->rows; i++) {
        const double *given = bf_slopes(rows->samples, bf_row_number(rows, first + i), output);
        double *a = s->gains + i * layer->pitch, *errors = s->errors + i * layer->inputs;
        for (int64_t u = 0; u < layer->units; u++)
            a[u] = outward[u * layer[1].pitch] * s->unit_slopes[i * layer->pitch + u];
        bf_matrix_vector(layer->inputs, layer->units, (bf_operand){pass->theta, layer->pitch}, a,
                         errors);
        for (int64_t j = 0; j < layer->inputs; j++)
            errors[j] -= given[j];
    }
}

/* From the errors times their weights. */
static void add_gradient(const bf_pass *pass, const scratch *s, int64_t output, double *sums)
{
    const bf_layer *layer = pass->network->layers;
    const double *a = s->gains;
    bf_operand errors = {s->errors, layer->inputs};
    bf_cross_product(layer->inputs, layer->units, pass->rows, 2, errors,
                     (bf_operand){a, layer->pitch}, true, sums, layer->pitch);
    bf_product(pass->rows, layer->units, layer->inputs, errors,
               (bf_operand){pass->theta, layer->pitch}, s->pulls, layer->pitch);
    for (int64_t i = 0; i < pass->rows; i++)
        for (int64_t u = 0, at = i * layer->pitch; u < layer->units; u++, at++) {
            sums[bf_weight_at(layer + 1, u, output)] += 2 * s->pulls[at] * s->unit_slopes[at];
            s->pulls[at] *= a[at] * s->curvatures[at];
        }
    bf_cross_product(layer->inputs + 1, layer->units, pass->rows, 2, pass->x,
                     (bf_operand){s->pulls, layer->pitch}, true, sums, layer->pitch);
}

/* Returns the sum of the tile's square residuals. */
static double run_tile(const slope_loss *self, int seat, bf_range rows, double *sums)
{
    const bf_samples *samples = self->of.rows->samples;
    const scratch *s = &self->scratches[seat];
    bf_pass pass = begin_tile(self, seat, self->theta, rows, self->with_gradient);
    double squares = 0;
    for (int64_t k = 0; k < samples->outputs; k++) {
        find_errors(self, &pass, rows.first, k, s);
        for (int64_t i = 0; i < rows.count; i++) {
            const double *given =
                bf_slopes(samples, bf_row_number(self->of.rows, rows.first + i), k);
            double root = root_weight(self, rows.first + i),
                   *errors = s->errors + i * samples->inputs;
            for (int64_t j = 0; j < samples->inputs; j++) {
                double residual = isnan(given[j]) ? 0 : root * errors[j];
                squares += residual * residual;
                errors[j] = root * residual;
            }
        }
        if (self->with_gradient)
            add_gradient(&pass, s, k, sums);
    }
    return squares;
}

static void run_part(void *argument, int64_t part, int seat)
{
    const slope_loss *self = argument;
    bf_range rows = bf_part(self->of.rows->count, self->parts, part);
    int64_t tile_rows = bf_tile_rows(self->of.network), size = self->objective.size;
    double *sums = self->sums[part];
    bf_zero(sums, size + 1);
    for (int64_t done = 0; done < rows.count; done += tile_rows)
        sums[size] += run_tile(
            self, seat, (bf_range){rows.first + done, bf_min(tile_rows, rows.count - done)}, sums);
}

static bf_value evaluate(bf_objective *objective, const double *theta, bf_batch batch,
                         double *gradient)
{
    slope_loss *self = (slope_loss *)objective;
    double values = (double)self->of.rows->samples->outputs * self->of.rows->total,
           count = self->residuals.count;
    double loss = values / count * self->inner->evaluate(self->inner, theta, batch, gradient).loss;
    self->theta = theta;
    self->with_gradient = gradient != NULL;
    bf_crew_each(objective->job->crew, self->parts, run_part, self);
    for (int64_t part = 0; part < self->parts; part++) {
        loss += self->sums[part][objective->size] / count;
        if (gradient)
            objective->job->kernels->combine(1 / count, self->sums[part], part ? 1 : values / count,
                                             gradient, objective->size);
    }
    return (bf_value){loss, loss};
}

static slope_loss *owner_of(bf_residuals *residuals)
{
    return (slope_loss *)((char *)residuals - offsetof(slope_loss, residuals));
}

static void prepare(bf_residuals *residuals, const double *theta)
{
    const slope_loss *self = owner_of(residuals);
    self->inner_residuals->prepare(self->inner_residuals, theta);
}

/* The derivatives of one slope by the parameters, times `root`. */
static void write_line(const bf_pass *pass, const scratch *s, int64_t row, int64_t output,
                       int64_t input, double root, double *line)
{
    const bf_layer *layer = pass->network->layers;
    int64_t at = row * layer->pitch, outputs = layer[1].units;
    const double *a = s->gains + at, *weights = pass->theta + input * layer->pitch;
    for (int64_t u = 0; u < layer->units; u++)
        s->pulls[u] = root * a[u] * s->curvatures[at + u] * weights[u];
    pass->kernels->outer(pass->x.data + row * pass->x.pitch, layer->inputs + 1, s->pulls,
                         layer->units, line);
    double *last = line + (layer->inputs + 1) * layer->units;
    bf_zero(last, (layer->units + 1) * outputs);
    for (int64_t u = 0; u < layer->units; u++) {
        line[input * layer->units + u] += root * a[u];
        last[u * outputs + output] = root * s->unit_slopes[at + u] * weights[u];
    }
}

/* The values' lines come first. A slope that is not known has a line of zeros. */
static void linearise(bf_residuals *residuals, int seat, const double *theta, bf_range rows,
                      bool bare, double *lines, int64_t pitch)
{
    const slope_loss *self = owner_of(residuals);
    const bf_samples *samples = self->of.rows->samples;
    const scratch *s = &self->scratches[seat];
    self->inner_residuals->linearise(self->inner_residuals, seat, theta, rows, bare, lines, pitch);
    lines += rows.count * samples->outputs * pitch;
    bf_pass pass = begin_tile(self, seat, theta, rows, !bare);
    for (int64_t k = 0; k < samples->outputs; k++) {
        find_errors(self, &pass, rows.first, k, s);
        for (int64_t at = 0; at < rows.count * samples->inputs; at++, lines += pitch) {
            int64_t i = at / samples->inputs;
            double root = isnan(s->errors[at]) ? 0 : root_weight(self, rows.first + i);
            if (!bare)
                write_line(&pass, s, i, k, at % samples->inputs, root, lines);
            lines[bare ? 0 : residuals->unknowns] = root > 0 ? root * s->errors[at] : 0;
        }
    }
}

static double count_residuals(const bf_rows *rows)
{
    int64_t outputs = rows->samples->outputs, count = rows->count * outputs;
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < outputs * rows->samples->inputs; j++)
            count += !isnan(bf_slopes(rows->samples, bf_row_number(rows, i), 0)[j]);
    return (double)count;
}

void bf_add_slope_loss(bf_pool *pool, bf_network_loss of, bf_problem *problem)
{
    const bf_network *network = of.network;
    int64_t tile_rows = bf_tile_rows(network), inputs = network->layers->inputs;
    int seats = bf_crew_size(of.job->crew);
    slope_loss *self = bf_allocate(pool, 1, sizeof *self);
    scratch *scratches = bf_allocate(pool, seats, sizeof *scratches);
    if (!self || !scratches)
        return;
    for (int64_t seat = 0, size = tile_rows * network->layers->pitch; seat < seats; seat++)
        scratches[seat] =
            (scratch){bf_doubles(pool, size), bf_doubles(pool, size), bf_doubles(pool, size),
                      bf_doubles(pool, size), bf_doubles(pool, tile_rows * inputs)};
    *self = (slope_loss){.objective = *problem->objective,
                         .inner = problem->objective,
                         .inner_residuals = problem->residuals,
                         .of = of,
                         .workspaces = bf_workspaces_new(pool, &of),
                         .scratches = scratches,
                         .parts = bf_clamp(of.rows->count / 256, 1, MOST_PARTS)};
    for (int64_t part = 0; part < self->parts; part++)
        self->sums[part] = bf_doubles(pool, network->size + 1);
    self->objective.evaluate = evaluate;
    problem->objective = &self->objective;
    problem->shortcut_rows = -1;
    if (problem->residuals) {
        self->residuals = *problem->residuals;
        self->residuals.per_row *= 1 + inputs;
        self->residuals.prepare = prepare;
        self->residuals.linearise = linearise;
        problem->residuals = &self->residuals;
    }
    self->residuals.count = count_residuals(of.rows);
}
