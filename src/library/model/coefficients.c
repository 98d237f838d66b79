/* Parameters in the user's units. Going from Chebyshev form to powers cancels digits, so the sum is
 * kept in extended precision. */
#include "model/model.h"

#include "base/matrix.h"
#include "model/linear_family.h"
#include "model/network_family.h"

typedef struct expansion {
    const bf_basis *basis;
    long double *powers; /* [input][k][m]: how much of x^m is in that input's k-th polynomial */
    long double *sums;   /* one for each term */
} expansion;

static long double *polynomial(const expansion *e, int64_t input, int64_t k)
{
    return e->powers + (input * e->basis->functions + k) * e->basis->functions;
}

static void expand_input(const expansion *e, int64_t input, const bendfit_column *column)
{
    long double slope = bf_factor(column), offset = -slope * column->shift;
    polynomial(e, input, 0)[0] = 1;
    for (int64_t k = 1; k < e->basis->functions; k++) {
        const long double *last = polynomial(e, input, k - 1);
        for (int64_t m = 0; m <= k; m++) {
            long double times_u = offset * last[m] + (m ? slope * last[m - 1] : 0);
            bool chebyshev = e->basis->choice.intercept && k > 1;
            polynomial(e, input, k)[m] =
                chebyshev ? 2 * times_u - polynomial(e, input, k - 2)[m] : times_u;
        }
    }
}

/* Multiplies the monomial `target` by each power in the first factor, and so on down the list. */
static void spread(const expansion *e, const bf_term *factors, int count, int64_t target,
                   long double amount)
{
    if (count == 0) {
        e->sums[target] += amount;
        return;
    }
    for (int64_t m = 0; m <= factors->function; m++) {
        if (m > 0) {
            bf_term term = e->basis->terms[target];
            target = term.raised + factors->input - term.input;
        }
        spread(e, factors + 1, count - 1, target,
               amount * polynomial(e, factors->input, factors->function)[m]);
    }
}

static void add_term(const expansion *e, int64_t term, long double amount)
{
    if (e->basis->choice.kind != BF_POLY) {
        e->sums[term] += amount;
        return;
    }
    bf_term factors[BF_MAX_DEGREE];
    int first = BF_MAX_DEGREE;
    for (; term > 0; term = e->basis->terms[term].parent)
        factors[--first] = e->basis->terms[term];
    spread(e, factors + first, BF_MAX_DEGREE - first, 0, amount);
}

static void convert_output(const bendfit_model *model, const expansion *e, int64_t k,
                           const double *correction)
{
    const bf_linear *linear = bf_linear_of(&model->core);
    const bendfit_column *column = &model->link.targets[k];
    int64_t skipped = !linear->basis.choice.intercept;
    for (int64_t t = 0; t < linear->basis.count; t++)
        e->sums[t] = t ? 0 : column->shift;
    for (int64_t t = 0, at = k; t < linear->terms; t++, at += model->outputs) {
        long double value = (long double)model->core.theta[at] + (correction ? correction[at] : 0);
        add_term(e, t + skipped, value * column->scale);
    }
    for (int64_t t = 0; t < linear->terms; t++)
        linear->coefficients[t * model->outputs + k] = (double)e->sums[t + skipped];
}

void bf_find_coefficients(bf_error *error, const bendfit_model *model, const double *correction)
{
    if (!bf_linear_of(&model->core))
        return;
    const bf_basis *basis = &bf_linear_of(&model->core)->basis;
    int64_t expanded = basis->choice.kind == BF_POLY ? basis->inputs : 0;
    bf_local_pool pool = {.error = error};
    expansion e = {.basis = basis};
    e.powers = bf_allocate(&pool, expanded * basis->functions * basis->functions, sizeof *e.powers);
    e.sums = bf_allocate(&pool, basis->count, sizeof *e.sums);
    for (int64_t j = 0; e.sums && j < expanded; j++)
        expand_input(&e, j, &model->columns.each[j]);
    for (int64_t k = 0; e.sums && k < model->outputs; k++)
        convert_output(model, &e, k, correction);
}

void bf_read_layer(const bendfit_model *model, int l, const bendfit_buffer *weights)
{
    const bf_network *network = bf_network_of(&model->core);
    const bf_layer *layer = &network->layers[l];
    for (int64_t unit = 0; unit < layer->units; unit++) {
        const bendfit_column *target = l == network->depth ? &model->link.targets[unit] : NULL;
        double scale = target ? target->scale : 1;
        double bias =
            scale * model->core.theta[layer->biases + unit] + (target ? target->shift : 0);
        for (int64_t i = 0; i < layer->inputs; i++) {
            double weight = scale * model->core.theta[bf_weight_at(layer, i, unit)];
            if (l == 0) {
                weight *= model->columns.factors[i];
                bias -= weight * model->columns.shifts[i];
            }
            *bf_place(weights, i, unit) = weight;
        }
        *bf_place(weights, layer->inputs, unit) = bias;
    }
}
