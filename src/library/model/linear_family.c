#include "model/linear_family.h"

#include "base/matrix.h"
#include "linalg/blas.h"

bool bf_core_as_linear(bf_pool *pool, bf_core *core, bf_basis_choice choice)
{
    bf_linear *linear = core->data = bf_allocate(pool, 1, sizeof *linear);
    if (!linear || !bf_basis_new(pool, &linear->basis, choice, core->inputs))
        return false;
    linear->terms = linear->basis.count - !choice.intercept;
    core->tile_rows = bf_clamp(4096 / linear->basis.count, bf_clamp(core->outputs, 4, 64), 256);
    return bf_core_of_terms(pool, core, &bf_linear_family, linear->terms, 1) &&
           (linear->coefficients = bf_doubles(pool, core->size));
}

const bf_linear *bf_linear_of(const bf_core *core)
{
    return core->family == &bf_linear_family ? core->data : NULL;
}

static const bf_basis *basis_of(const bf_core *core)
{
    return &((const bf_linear *)core->data)->basis;
}

static int64_t table_size(const bf_basis *basis)
{
    return basis->inputs * basis->functions;
}

static int64_t scratch(const bf_core *core, int64_t rows)
{
    return 3 * table_size(basis_of(core)) + (rows + 1) * basis_of(core)->count;
}

/* Reverse differentiation down the chain of terms. */
static void differentiate(const bf_core *core, const double *tables, const double *values,
                          int64_t output, double *restrict pull, double *restrict slopes)
{
    const bf_basis *basis = basis_of(core);
    bf_zero(slopes, core->inputs);
    pull[0] = 0;
    const double *theta = core->theta + output;
    for (int64_t t = !basis->choice.intercept; t < basis->count; t++, theta += core->outputs)
        pull[t] = *theta;
    const double *derivatives = tables + table_size(basis);
    for (int64_t t = basis->count - 1; t > 0; t--) {
        bf_term term = basis->terms[t];
        int64_t at = term.input * basis->functions + term.function;
        if (term.parent > 0) /* else every term would wait on the constant's sum */
            pull[term.parent] += pull[t] * tables[at];
        slopes[term.input] += pull[t] * values[term.parent] * derivatives[at];
    }
}

static void evaluate(const bf_query *query)
{
    const bf_core *core = query->core;
    const bf_basis *basis = basis_of(core);
    double *tables = query->scratch, *pull = tables + 3 * table_size(basis);
    double *values = pull + basis->count;
    bool plain = bf_basis_is_plain(basis->choice);
    for (int64_t i = 0; i < query->rows; i++) {
        const double *u = query->x + i * query->pitch;
        bool differentiating = query->jacobian && !(plain && i > 0);
        if (differentiating || !plain)
            bf_basis_tables(basis, u, differentiating, tables);
        bf_basis_values(basis, u, tables, values + i * basis->count);
        if (!query->jacobian)
            continue;
        int64_t size = core->outputs * core->inputs;
        double *slopes = query->jacobian + i * size;
        if (!differentiating)
            bf_copy(slopes, query->jacobian, size);
        for (int64_t k = 0; differentiating && k < core->outputs; k++)
            differentiate(core, tables, values + i * basis->count, k, pull,
                          slopes + k * core->inputs);
    }
    bf_combine_columns(query->rows, core->outputs, basis->count - !basis->choice.intercept,
                       (bf_operand){values + !basis->choice.intercept, basis->count}, core->theta,
                       query->y);
}

/* A term's derivative by inputs a and b. */
static double second_derivative(const bf_basis *basis, const double *tables, int64_t t, int64_t a,
                                int64_t b)
{
    double product = 1;
    for (; t > 0; t = basis->terms[t].parent) {
        bf_term term = basis->terms[t];
        int64_t n = (term.input == a) + (term.input == b);
        product *= tables[n * table_size(basis) + term.input * basis->functions + term.function];
    }
    return product;
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    (void)error;
    const bf_core *core = query->core;
    const bf_basis *basis = basis_of(core);
    bf_basis_tables(basis, query->x, 2, query->scratch);
    int64_t skipped = !basis->choice.intercept;
    for (int64_t t = 1; t < basis->count; t++)
        for (int64_t p = t; p > 0; p = basis->terms[p].parent)
            for (int64_t q = t; q > 0; q = basis->terms[q].parent) {
                int64_t a = basis->terms[p].input, b = basis->terms[q].input;
                double value = second_derivative(basis, query->scratch, t, a, b);
                for (int64_t k = 0; k < core->outputs; k++)
                    out[(k * core->inputs + a) * core->inputs + b] +=
                        core->theta[(t - skipped) * core->outputs + k] * value;
            }
    return true;
}

static bool shape_like(bf_pool *pool, const bf_core *other, bf_core *core)
{
    return bf_core_as_linear(pool, core, basis_of(other)->choice);
}

static void describe(const bf_core *core, bendfit_shape *shape)
{
    const bf_linear *linear = core->data;
    shape->basis = bf_basis_name((int)linear->basis.choice.kind);
    shape->order = linear->basis.choice.order;
    shape->intercept = linear->basis.choice.intercept;
    shape->terms = linear->terms;
}

static json_t *encode(const bf_core *core)
{
    const bf_linear *linear = core->data;
    bf_basis_choice choice = linear->basis.choice;
    return json_pack("{ss sI sb so}", "basis", bf_basis_name((int)choice.kind), "order",
                     (json_int_t)choice.order, "intercept", choice.intercept, "coefficients",
                     bf_json_numbers(linear->coefficients, core->size, true));
}

static bool decode(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core)
{
    (void)families;
    const char *name = NULL;
    json_int_t order = 0;
    int intercept = 0, kind = 0;
    json_t *coefficients = NULL;
    if (!bf_json_unpack(pool->error, shape, "shape", "{ss sI sb so}", "basis", &name, "order",
                        &order, "intercept", &intercept, "coefficients", &coefficients))
        return false;
    while (bf_basis_name(kind) && strcmp(name, bf_basis_name(kind)) != 0)
        kind++;
    if (!bf_basis_name(kind) || order < 1 ||
        order > (kind == BF_POLY ? BF_MAX_DEGREE : BF_MAX_ORDER))
        return bf_damaged(pool->error, "basis", "is not one that this release knows");
    return bf_core_as_linear(pool, core,
                             (bf_basis_choice){(bf_basis_kind)kind, order, intercept}) &&
           bf_json_read(pool->error, coefficients, "coefficients", core->size, true,
                        bf_linear_of(core)->coefficients);
}

const bf_family bf_linear_family = {"linear", scratch,    NULL,     evaluate, hessian, NULL,
                                    NULL,     shape_like, describe, encode,   decode};
