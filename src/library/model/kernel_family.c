#include "model/kernel_family.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "simd/kernels.h"

#include <math.h>

enum { WARP_NUMBERS = sizeof(bf_warp) / sizeof(double) };

bf_centres *bf_core_as_kernel(bf_pool *pool, bf_core *core, int64_t count, double bandwidth,
                              const bf_warp *warps, int64_t components)
{
    bf_centres *centres = core->data = bf_allocate(pool, 1, sizeof *centres);
    int64_t outputs = core->outputs;
    /* With components, both parts of theta count as rows of that length. */
    core->outputs = components ? components : outputs;
    bool made = centres && bf_core_of_terms(pool, core, &bf_kernel_family,
                                            count + (components ? outputs : 0), core->inputs);
    core->outputs = outputs;
    if (!made)
        return NULL;
    core->needs_guard |= components > 0; /* even one row's Jacobian is mixed by dgemm */
    core->tile_rows = bf_clamp(4096 / count, 4, 64);
    *centres = (bf_centres){bandwidth,
                            core->inputs,
                            count,
                            bf_padded(count),
                            .values = bf_doubles(pool, core->inputs * bf_padded(count)),
                            .components = components};
    if (warps)
        centres->warps =
            (bf_warp *)bf_copy_doubles(pool, (const double *)warps, WARP_NUMBERS * core->inputs);
    return bf_ok(pool->error) ? centres : NULL;
}

int64_t bf_kernel_sums(const bf_core *core)
{
    int64_t components = ((const bf_centres *)core->data)->components;
    return components ? components : core->outputs;
}

static const double *mixing_of(const bf_core *core)
{
    const bf_centres *centres = core->data;
    return core->theta + centres->count * centres->components;
}

double bf_kernel_weight(const bf_core *core, int64_t i, int64_t output)
{
    int64_t components = ((const bf_centres *)core->data)->components;
    double weight = components ? 0 : core->theta[i * core->outputs + output];
    for (int64_t c = 0; c < components; c++)
        weight += core->theta[i * components + c] * mixing_of(core)[c * core->outputs + output];
    return weight;
}

static double stretched(bf_warp w, double u)
{
    return 1 + w.bend * (u - w.low) * w.factor;
}

/* Well away from the logarithm's pole. */
static double kept_positive(bf_warp w, double s)
{
    return fmax(s, fmin(1, 1 + w.bend) / 2);
}

static double warped(const bf_centres *centres, int64_t j, double u)
{
    if (!centres->warps)
        return u;
    bf_warp w = centres->warps[j];
    double s = stretched(w, u), z = kept_positive(w, s);
    return w.gain * (log(z) + (s - z) / fmax(1, 1 + w.bend));
}

double bf_warp_slope(const bf_centres *centres, int64_t j, double u, bool second)
{
    if (!centres->warps)
        return !second;
    bf_warp w = centres->warps[j];
    double s = stretched(w, u), z = kept_positive(w, s),
           rate = w.factor * w.bend / (s == z ? z : fmax(1, 1 + w.bend));
    return !second ? w.gain * rate : s == z ? -w.gain * rate * rate : 0;
}

void bf_place_centre(const bf_centres *centres, int64_t i, const double *u)
{
    for (int64_t j = 0; j < centres->inputs; j++)
        centres->values[j * centres->pitch + i] = warped(centres, j, u[j]);
}

static void bumps_at(const bf_kernels *kernels, const bf_centres *centres, const double *v,
                     double *out)
{
    kernels->bumps(v, centres->inputs, centres->values, centres->pitch,
                   -0.5 / (centres->bandwidth * centres->bandwidth), out);
}

void bf_bumps(const bf_kernels *kernels, const bf_centres *centres, const double *u, double *v,
              double *out)
{
    for (int64_t j = 0; j < centres->inputs; j++)
        v[j] = warped(centres, j, u[j]);
    bumps_at(kernels, centres, v, out);
}

void bf_kernel_matrix(const bf_kernels *kernels, const bf_centres *centres, double *v,
                      double *matrix)
{
    for (int64_t i = 0, n = centres->count; i < n; i++) {
        for (int64_t j = 0; j < centres->inputs; j++)
            v[j] = centres->values[j * centres->pitch + i];
        bumps_at(kernels, centres, v, matrix + i * n);
        /* Far smaller entries change nothing, and their products would be slow subnormals. */
        for (int64_t at = i * n; at < (i + 1) * n; at++)
            matrix[at] = matrix[at] < 1e-30 ? 0 : matrix[at];
    }
}

/* One sum's terms, then each row's bumps, then each row's v. */
static int64_t scratch_of_sums(const bf_core *core, int64_t rows)
{
    return (rows + 1) * ((const bf_centres *)core->data)->pitch + rows * core->inputs;
}

/* After that come the components' scores and their Jacobian. */
static int64_t scratch(const bf_core *core, int64_t rows)
{
    return scratch_of_sums(core, rows) +
           rows * ((const bf_centres *)core->data)->components * (1 + core->inputs);
}

static void weigh(const bf_core *core, const double *bumps, int64_t sum, double *restrict terms)
{
    const bf_centres *centres = core->data;
    int64_t sums = bf_kernel_sums(core);
    /* Apart, so that the usual case is a vector loop. */
    if (sums == 1) {
        for (int64_t i = 0; i < centres->count; i++)
            terms[i] = bumps[i] * core->theta[i];
        return;
    }
    for (int64_t i = 0; i < centres->count; i++)
        terms[i] = bumps[i] * core->theta[i * sums + sum];
}

static void find_sums(const bf_query *query)
{
    const bf_core *core = query->core;
    const bf_centres *centres = core->data;
    double *terms = query->scratch, *bumps = terms + centres->pitch;
    double *v = bumps + query->rows * centres->pitch;
    int64_t sums = bf_kernel_sums(core);
    for (int64_t i = 0; i < query->rows; i++)
        bf_bumps(query->kernels, centres, query->x + i * query->pitch, v + i * core->inputs,
                 bumps + i * centres->pitch);
    bf_combine_columns(query->rows, sums, centres->count, (bf_operand){bumps, centres->pitch},
                       core->theta, query->y);
    for (int64_t at = 0; query->jacobian && at < query->rows * sums; at++) {
        int64_t i = at / sums;
        double *slopes = query->jacobian + at * core->inputs;
        weigh(core, bumps + i * centres->pitch, at % sums, terms);
        bf_matrix_vector(core->inputs, centres->count,
                         (bf_operand){centres->values, centres->pitch}, terms, slopes);
        for (int64_t j = 0; j < core->inputs; j++)
            slopes[j] = (slopes[j] - v[i * core->inputs + j] * query->y[at]) /
                        (centres->bandwidth * centres->bandwidth) *
                        bf_warp_slope(centres, j, query->x[i * query->pitch + j], false);
    }
}

/* From components x width derivatives to outputs x width. */
static void mix_derivatives(const bf_core *core, const double *own, int64_t width, double *out)
{
    bf_cross_product(core->outputs, width, bf_kernel_sums(core), 1,
                     (bf_operand){mixing_of(core), core->outputs}, (bf_operand){own, width}, true,
                     out, width);
}

static void evaluate(const bf_query *query)
{
    const bf_core *core = query->core;
    int64_t components = ((const bf_centres *)core->data)->components, inputs = core->inputs;
    if (components == 0) {
        find_sums(query);
        return;
    }
    bf_query own = *query;
    own.y = query->scratch + scratch_of_sums(core, query->rows);
    own.jacobian = query->jacobian ? own.y + query->rows * components : NULL;
    find_sums(&own);
    bf_combine_columns(query->rows, core->outputs, components, (bf_operand){own.y, components},
                       mixing_of(core), query->y);
    for (int64_t i = 0; own.jacobian && i < query->rows; i++) {
        double *out = query->jacobian + i * core->outputs * inputs;
        bf_zero(out, core->outputs * inputs);
        mix_derivatives(core, own.jacobian + i * components * inputs, inputs, out);
    }
}

static void add_hessians_of_sums(const bf_query *query, double *out)
{
    const bf_core *core = query->core;
    const bf_centres *centres = core->data;
    double *terms = query->scratch, *bumps = terms + centres->pitch, *v = bumps + centres->pitch;
    double precision = 1 / (centres->bandwidth * centres->bandwidth);
    bf_bumps(query->kernels, centres, query->x, v, bumps);
    for (int64_t k = 0; k < bf_kernel_sums(core); k++) {
        weigh(core, bumps, k, terms);
        for (int64_t at = 0; at < core->inputs * core->inputs; at++, out++) {
            int64_t a = at / core->inputs, b = at % core->inputs;
            double first = 0, second = 0;
            for (int64_t i = 0; i < centres->count; i++) {
                double along_a = centres->values[a * centres->pitch + i] - v[a];
                double along_b = centres->values[b * centres->pitch + i] - v[b];
                first += terms[i] * precision * along_a;
                second += terms[i] * precision * (along_a * along_b * precision - (a == b));
            }
            *out += second * bf_warp_slope(centres, a, query->x[a], false) *
                        bf_warp_slope(centres, b, query->x[b], false) +
                    (a == b ? first * bf_warp_slope(centres, a, query->x[a], true) : 0);
        }
    }
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    const bf_core *core = query->core;
    int64_t components = ((const bf_centres *)core->data)->components;
    bf_local_pool pool = {.error = error};
    double *own = components ? bf_doubles(&pool, components * core->inputs * core->inputs) : out;
    if (own)
        add_hessians_of_sums(query, own);
    if (own && components)
        mix_derivatives(core, own, core->inputs * core->inputs, out);
    return own != NULL;
}

static bool shape_like(bf_pool *pool, const bf_core *other, bf_core *core)
{
    const bf_centres *from = other->data;
    bf_centres *own =
        bf_core_as_kernel(pool, core, from->count, from->bandwidth, from->warps, from->components);
    if (own)
        bf_copy(own->values, from->values, core->inputs * own->pitch);
    return own != NULL;
}

static void describe(const bf_core *core, bendfit_shape *shape)
{
    const bf_centres *centres = core->data;
    shape->terms = centres->count;
    shape->components = centres->components;
    shape->bandwidth = centres->bandwidth;
    shape->centres = centres->values;
    shape->centre_stride = centres->pitch;
    shape->warps = (const double *)centres->warps;
}

static json_t *encode(const bf_core *core)
{
    const bf_centres *centres = core->data;
    json_t *lists = json_array();
    for (int64_t j = 0; j < core->inputs; j++)
        lists = bf_json_append(
            lists, bf_json_numbers(centres->values + j * centres->pitch, centres->count, false));
    json_t *shape = json_pack("{sf so}", "bandwidth", centres->bandwidth, "centres", lists);
    if (centres->components)
        shape = bf_json_put(shape, "components", json_integer(centres->components));
    if (!centres->warps)
        return shape;
    return bf_json_put(
        shape, "warps",
        bf_json_numbers((const double *)centres->warps, WARP_NUMBERS * core->inputs, false));
}

static bool decode(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core)
{
    (void)families;
    double bandwidth = 0;
    json_t *lists = NULL, *numbers = NULL;
    json_int_t components = 0;
    if (!bf_json_unpack(pool->error, shape, "shape", "{sF so s?o s?I}", "bandwidth", &bandwidth,
                        "centres", &lists, "warps", &numbers, "components", &components))
        return false;
    int64_t count = (int64_t)json_array_size(json_array_get(lists, 0));
    if (!(bandwidth >= 1e-150) || count < 1 || (int64_t)json_array_size(lists) != core->inputs)
        return bf_damaged(pool->error, "shape",
                          "needs a positive bandwidth, and centres for each input");
    if (components < 0 || components > core->outputs)
        return bf_damaged(pool->error, "components", "is negative, or more than the outputs");
    bf_warp *warps = numbers ? bf_allocate(pool, core->inputs, sizeof *warps) : NULL;
    if (warps)
        bf_json_read(pool->error, numbers, "warps", WARP_NUMBERS * core->inputs, false,
                     (double *)warps);
    bf_centres *centres = bf_core_as_kernel(pool, core, count, bandwidth, warps, components);
    for (int64_t j = 0; centres && j < core->inputs; j++) {
        if (warps && warps[j].bend <= -1)
            bf_damaged(pool->error, "warps", "has an impossible bend");
        bf_json_read(pool->error, json_array_get(lists, (size_t)j), "centres", count, false,
                     centres->values + j * centres->pitch);
    }
    return bf_ok(pool->error);
}

const bf_family bf_kernel_family = {"kernel", scratch,    NULL,     evaluate, hessian, NULL,
                                    NULL,     shape_like, describe, encode,   decode};
