#include "model/kernel_family.h"

#include "linalg/blas.h"
#include "simd/kernels.h"

bf_centres *bf_core_as_kernel(bf_pool *pool, bf_core *core, int64_t count, double bandwidth)
{
    bf_centres *centres = core->data = bf_allocate(pool, 1, sizeof *centres);
    if (!centres || !bf_core_of_terms(pool, core, &bf_kernel_family, count, core->inputs))
        return NULL;
    core->tile_rows = bf_clamp(4096 / count, 4, 64);
    *centres = (bf_centres){bandwidth, count, bf_padded(count),
                            bf_doubles(pool, core->inputs * bf_padded(count))};
    return centres->values ? centres : NULL;
}

void bf_bumps(const bf_kernels *kernels, const bf_centres *centres, int64_t inputs, const double *u,
              double *out)
{
    kernels->bumps(u, inputs, centres->values, centres->pitch,
                   -0.5 / (centres->bandwidth * centres->bandwidth), out);
}

static int64_t scratch(const bf_core *core, int64_t rows)
{
    return (rows + 1) * ((const bf_centres *)core->data)->pitch;
}

static void weigh(const bf_core *core, const double *bumps, int64_t output, double *restrict terms)
{
    const bf_centres *centres = core->data;
    /* Apart, so that the usual case is a vector loop. */
    if (core->outputs == 1) {
        for (int64_t i = 0; i < centres->count; i++)
            terms[i] = bumps[i] * core->theta[i];
        return;
    }
    for (int64_t i = 0; i < centres->count; i++)
        terms[i] = bumps[i] * core->theta[i * core->outputs + output];
}

static void evaluate(const bf_query *query)
{
    const bf_core *core = query->core;
    const bf_centres *centres = core->data;
    double *terms = query->scratch, *bumps = terms + centres->pitch;
    for (int64_t i = 0; i < query->rows; i++)
        bf_bumps(query->kernels, centres, core->inputs, query->x + i * query->pitch,
                 bumps + i * centres->pitch);
    bf_combine_columns(query->rows, core->outputs, centres->count,
                       (bf_operand){bumps, centres->pitch}, core->theta, query->y);
    for (int64_t at = 0; query->jacobian && at < query->rows * core->outputs; at++) {
        int64_t i = at / core->outputs;
        double *slopes = query->jacobian + at * core->inputs;
        weigh(core, bumps + i * centres->pitch, at % core->outputs, terms);
        bf_matrix_vector(core->inputs, centres->count,
                         (bf_operand){centres->values, centres->pitch}, terms, slopes);
        for (int64_t j = 0; j < core->inputs; j++)
            slopes[j] = (slopes[j] - query->x[i * query->pitch + j] * query->y[at]) /
                        (centres->bandwidth * centres->bandwidth);
    }
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    (void)error;
    const bf_core *core = query->core;
    const bf_centres *centres = core->data;
    double *terms = query->scratch, *bumps = terms + centres->pitch;
    double precision = 1 / (centres->bandwidth * centres->bandwidth);
    bf_bumps(query->kernels, centres, core->inputs, query->x, bumps);
    for (int64_t k = 0; k < core->outputs; k++) {
        weigh(core, bumps, k, terms);
        for (int64_t a = 0; a < core->inputs; a++)
            for (int64_t b = 0; b < core->inputs; b++, out++)
                for (int64_t i = 0; i < centres->count; i++) {
                    double along_a = centres->values[a * centres->pitch + i] - query->x[a];
                    double along_b = centres->values[b * centres->pitch + i] - query->x[b];
                    *out += terms[i] * precision * (along_a * along_b * precision - (a == b));
                }
    }
    return true;
}

static void describe(const bf_core *core, bendfit_shape *shape)
{
    const bf_centres *centres = core->data;
    shape->terms = centres->count;
    shape->bandwidth = centres->bandwidth;
    shape->centres = centres->values;
    shape->centre_stride = centres->pitch;
}

static json_t *encode(const bf_core *core)
{
    const bf_centres *centres = core->data;
    json_t *lists = json_array();
    for (int64_t j = 0; j < core->inputs; j++)
        lists = bf_json_append(
            lists, bf_json_numbers(centres->values + j * centres->pitch, centres->count, false));
    return json_pack("{sf so}", "bandwidth", centres->bandwidth, "centres", lists);
}

static bool decode(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core)
{
    (void)families;
    double bandwidth = 0;
    json_t *lists = NULL;
    if (!bf_json_unpack(pool->error, shape, "shape", "{sF so}", "bandwidth", &bandwidth, "centres",
                        &lists))
        return false;
    int64_t count = (int64_t)json_array_size(json_array_get(lists, 0));
    if (!(bandwidth >= 1e-150) || count < 1 || (int64_t)json_array_size(lists) != core->inputs)
        return bf_damaged(pool->error, "shape",
                          "needs a positive bandwidth, and centres for each input");
    bf_centres *centres = bf_core_as_kernel(pool, core, count, bandwidth);
    for (int64_t j = 0; centres && j < core->inputs; j++)
        bf_json_read(pool->error, json_array_get(lists, (size_t)j), "centres", count, false,
                     centres->values + j * centres->pitch);
    return bf_ok(pool->error);
}

const bf_family bf_kernel_family = {"kernel", scratch, NULL,     evaluate, hessian,
                                    NULL,     NULL,    describe, encode,   decode};
