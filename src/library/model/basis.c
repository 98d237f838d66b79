#include "model/basis.h"

#include "base/matrix.h"

#include <math.h>

const char *bf_basis_name(int kind)
{
    static const char *const names[] = {"poly", "fourier", "gauss", NULL};
    return names[kind];
}

/* By degree and then by input: 1, a, b, a^2, ab, b^2. */
static void list_products(bf_basis *basis)
{
    int32_t next = 1;
    for (int32_t t = 0; next < basis->count; t++) {
        bf_term *term = &basis->terms[t];
        term->raised = next;
        basis->terms[next++] = (bf_term){term->parent, term->input, term->function + 1, 0};
        for (int32_t j = term->input + 1; j < basis->inputs; j++)
            basis->terms[next++] = (bf_term){t, j, 1, 0};
    }
}

static void list_singles(bf_basis *basis)
{
    bf_term *next = basis->terms + 1;
    for (int32_t j = 0; j < basis->inputs; j++)
        for (int32_t function = 1; function < basis->functions; function++)
            *next++ = (bf_term){0, j, function, 0};
}

bool bf_basis_new(bf_pool *pool, bf_basis *basis, bf_basis_choice choice, int64_t inputs)
{
    int64_t most = choice.kind == BF_POLY ? BF_MAX_DEGREE : BF_MAX_ORDER;
    if (choice.order < 1 || choice.order > most)
        return bf_fail(pool->error, BENDFIT_ERROR_OPTION, "the order of %s must be from 1 to %lld",
                       bf_basis_name((int)choice.kind), (long long)most);
    *basis = (bf_basis){.choice = choice, .inputs = inputs};
    basis->functions = 1 + (choice.kind == BF_FOURIER ? 2 : 1) * choice.order;
    double count = choice.kind == BF_POLY ? 1 : (double)(1 + inputs * (basis->functions - 1));
    for (int64_t d = 1; choice.kind == BF_POLY && d <= choice.order; d++)
        count = count * (double)(inputs + d) / (double)d;
    if (count > BF_MAX_TERMS)
        return bf_fail(pool->error, BENDFIT_ERROR_MEMORY,
                       "%s:%lld on %lld inputs has %.6g terms, and the limit is %d",
                       bf_basis_name((int)choice.kind), (long long)choice.order, (long long)inputs,
                       count, BF_MAX_TERMS);
    basis->count = (int64_t)count;
    basis->terms = bf_allocate(pool, basis->count, sizeof *basis->terms);
    if (basis->terms)
        (choice.kind == BF_POLY ? list_products : list_singles)(basis);
    return basis->terms != NULL;
}

/* Each writes function k's n-th derivative at f[n * stride + k]. */

static void polynomials(const bf_basis *basis, double u, int derivatives, int64_t stride, double *f)
{
    bool chebyshev = basis->choice.intercept;
    for (int64_t k = 1; k < basis->functions; k++)
        for (int64_t n = 0; n <= derivatives; n++) {
            double *at = f + n * stride + k;
            double times_u = u * at[-1] + (n ? (double)n * at[-stride - 1] : 0);
            *at = chebyshev && k > 1 ? 2 * times_u - at[-2] : times_u;
        }
}

static void waves(const bf_basis *basis, double u, int derivatives, int64_t stride, double *f)
{
    for (int64_t j = 1; j <= basis->choice.order; j++) {
        double rate = (double)j * M_PI, sine = sin(rate * u), cosine = cos(rate * u);
        for (int64_t n = 0; n <= derivatives; n++) {
            double *at = f + n * stride + 2 * j - 1;
            at[0] = sine;
            at[1] = cosine;
            sine = rate * at[1];
            cosine = -rate * at[0];
        }
    }
}

static void bumps(const bf_basis *basis, double u, int derivatives, int64_t stride, double *f)
{
    int64_t count = basis->choice.order;
    double steepness = count > 1 ? (double)(count - 1) / 2 : 1;
    for (int64_t k = 1; k <= count; k++) {
        double t = steepness * u + (double)(count + 1) / 2 - (double)k, value = exp(-t * t / 2);
        const double factors[] = {1, -t * steepness, (t * t - 1) * steepness * steepness};
        for (int64_t n = 0; n <= derivatives && n < BF_COUNT(factors); n++)
            f[n * stride + k] = factors[n] * value;
    }
}

void bf_basis_tables(const bf_basis *basis, const double *u, int derivatives, double *tables)
{
    static void (*const kinds[])(const bf_basis *, double, int, int64_t, double *) = {
        [BF_POLY] = polynomials, [BF_FOURIER] = waves, [BF_GAUSS] = bumps};
    int64_t stride = basis->inputs * basis->functions;
    for (int64_t j = 0; j < basis->inputs; j++) {
        double *f = tables + j * basis->functions;
        for (int64_t n = 0; n <= derivatives; n++)
            f[n * stride] = n == 0;
        kinds[basis->choice.kind](basis, u[j], derivatives, stride, f);
    }
}

void bf_basis_values(const bf_basis *basis, const double *u, const double *table, double *values)
{
    values[0] = 1;
    if (bf_basis_is_plain(basis->choice)) {
        bf_copy(values + 1, u, basis->inputs);
        return;
    }

    for (int64_t t = 1; t < basis->count; t++) {
        bf_term term = basis->terms[t];
        values[t] = values[term.parent] * table[term.input * basis->functions + term.function];
    }
}

int64_t bf_basis_factor(const bf_basis *basis, int64_t term, int64_t input)
{
    for (; term > 0; term = basis->terms[term].parent)
        if (basis->terms[term].input == input)
            return basis->terms[term].function;
    return 0;
}
