/* f(u) = sum_t theta_t term_t(u), and its derivatives by the inputs. */
#include "base/matrix.h"
#include "linalg/blas.h"
#include "model/model.h"

static int64_t tile_rows(const bendfit_model *model)
{
    return bf_clamp(4096 / model->basis.count, 4, 256);
}

static int64_t table_size(const bf_basis *basis)
{
    return basis->inputs * basis->functions;
}

static int64_t scratch(const bendfit_model *model, int64_t rows)
{
    return 3 * table_size(&model->basis) + (rows + 1) * model->basis.count;
}

static double coefficient(const bendfit_model *model, int64_t term, int64_t output)
{
    int64_t row = term - !model->basis.choice.intercept;
    return row < 0 ? 0 : model->theta[row * model->outputs + output];
}

/* Reverse differentiation down the chain of terms. */
static void differentiate(const bendfit_model *model, const double *tables, const double *values,
                          int64_t output, double *restrict pull, double *restrict slopes)
{
    const bf_basis *basis = &model->basis;
    bf_zero(slopes, model->inputs);
    pull[0] = 0;
    const double *theta = model->theta + output;
    for (int64_t t = !basis->choice.intercept; t < basis->count; t++, theta += model->outputs)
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
    const bendfit_model *model = query->model;
    const bf_basis *basis = &model->basis;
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
        int64_t size = model->outputs * model->inputs;
        double *slopes = query->jacobian + i * size;
        if (!differentiating) {
            bf_copy(slopes, query->jacobian, size);
            continue;
        }

        for (int64_t k = 0; k < model->outputs; k++)
            differentiate(model, tables, values + i * basis->count, k, pull,
                          slopes + k * model->inputs);
    }
    bf_combine_columns(query->rows, model->outputs, model->terms,
                       (bf_operand){values + !basis->choice.intercept, basis->count}, model->theta,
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
    const bendfit_model *model = query->model;
    const bf_basis *basis = &model->basis;
    bf_basis_tables(basis, query->x, 2, query->scratch);
    for (int64_t t = 1; t < basis->count; t++)
        for (int64_t p = t; p > 0; p = basis->terms[p].parent)
            for (int64_t q = t; q > 0; q = basis->terms[q].parent) {
                int64_t a = basis->terms[p].input, b = basis->terms[q].input;
                double value = second_derivative(basis, query->scratch, t, a, b);
                for (int64_t k = 0; k < model->outputs; k++)
                    out[(k * model->inputs + a) * model->inputs + b] +=
                        coefficient(model, t, k) * value;
            }
    return true;
}

const bf_family bf_linear_family = {"linear", tile_rows, scratch, NULL, evaluate, hessian};
