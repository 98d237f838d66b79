/* f(u) = sum_i theta_i exp(-|u - centre_i|^2 / (2 bandwidth^2)), and its derivatives by u. */
#include "base/matrix.h"
#include "linalg/blas.h"
#include "model/model.h"
#include "simd/kernels.h"

void bf_bumps(const bf_kernels *kernels, const bf_centres *centres, int64_t inputs, const double *u,
              double *out)
{
    kernels->bumps(u, inputs, centres->values, centres->pitch,
                   -0.5 / (centres->bandwidth * centres->bandwidth), out);
}

static int64_t tile_rows(const bendfit_model *model)
{
    return bf_clamp(4096 / model->terms, 4, 64);
}

static int64_t scratch(const bendfit_model *model, int64_t rows)
{
    return (rows + 1) * model->centres.pitch;
}

static void weigh(const bendfit_model *model, const double *bumps, int64_t output,
                  double *restrict terms)
{
    /* Apart, so that the usual case is a vector loop. */
    if (model->outputs == 1) {
        for (int64_t i = 0; i < model->terms; i++)
            terms[i] = bumps[i] * model->theta[i];
        return;
    }
    for (int64_t i = 0; i < model->terms; i++)
        terms[i] = bumps[i] * model->theta[i * model->outputs + output];
}

static void evaluate(const bf_query *query)
{
    const bendfit_model *model = query->model;
    const bf_centres *centres = &model->centres;
    double *terms = query->scratch, *bumps = terms + centres->pitch;
    for (int64_t i = 0; i < query->rows; i++)
        bf_bumps(query->kernels, centres, model->inputs, query->x + i * query->pitch,
                 bumps + i * centres->pitch);
    bf_combine_columns(query->rows, model->outputs, model->terms,
                       (bf_operand){bumps, centres->pitch}, model->theta, query->y);
    for (int64_t at = 0; query->jacobian && at < query->rows * model->outputs; at++) {
        int64_t i = at / model->outputs;
        double *slopes = query->jacobian + at * model->inputs;
        weigh(model, bumps + i * centres->pitch, at % model->outputs, terms);
        bf_matrix_vector(model->inputs, model->terms, (bf_operand){centres->values, centres->pitch},
                         terms, slopes);
        for (int64_t j = 0; j < model->inputs; j++)
            slopes[j] = (slopes[j] - query->x[i * query->pitch + j] * query->y[at]) /
                        (centres->bandwidth * centres->bandwidth);
    }
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    (void)error;
    const bendfit_model *model = query->model;
    const bf_centres *centres = &model->centres;
    double *terms = query->scratch, *bumps = terms + centres->pitch;
    double precision = 1 / (centres->bandwidth * centres->bandwidth);
    bf_bumps(query->kernels, centres, model->inputs, query->x, bumps);
    for (int64_t k = 0; k < model->outputs; k++) {
        weigh(model, bumps, k, terms);
        for (int64_t a = 0; a < model->inputs; a++)
            for (int64_t b = 0; b < model->inputs; b++, out++)
                for (int64_t i = 0; i < model->terms; i++) {
                    double along_a = centres->values[a * centres->pitch + i] - query->x[a];
                    double along_b = centres->values[b * centres->pitch + i] - query->x[b];
                    *out += terms[i] * precision * (along_a * along_b * precision - (a == b));
                }
    }
    return true;
}

const bf_family bf_kernel_family = {"kernel", tile_rows, scratch, NULL, evaluate, hessian};
