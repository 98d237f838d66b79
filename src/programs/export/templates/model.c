/* @notes
 * The frame of a model in C. ../source.c explains the sections and the words in capitals. */

/* @opening */
/* A model fitted by bendfit. It needs only libm, allocates nothing, and is safe on any thread.
 * It is fastest when compiled with -O3 -march=native.
 *
 * MODEL_predict writes the outputs y for the inputs x and, unless jacobian is null,
 * dy[k] / dx[j] at jacobian[k * inputs + j].
 * MODEL_predict_rows does the same for many rows, which follow each other in each array.
 * MODEL_outside tells whether x leaves the range that the model was trained on, or has a NaN.
 * If MODEL_fills is 1, the model fills such blanks, unless it is compiled with -ffast-math. */
#include <math.h>
#include <stdint.h>
#include <string.h>

void MODEL_predict(const double *x, double *y, double *jacobian);
void MODEL_predict_rows(size_t rows, const double *x, double *y, double *jacobian);
int MODEL_outside(const double *x);

/* Products work on strips of 8 lanes. A strip is one or more of the processor's vectors or, for a
 * compiler without vector types, 8 numbers. */
#ifdef __GNUC__
#if defined(__AVX512F__)
typedef double MODEL_vector __attribute__((vector_size(64), aligned(8), may_alias));
#elif defined(__AVX__)
typedef double MODEL_vector __attribute__((vector_size(32), aligned(8), may_alias));
#else
typedef double MODEL_vector __attribute__((vector_size(16), aligned(8), may_alias));
#endif
#define BENDFIT_ALIGNED __attribute__((aligned(64)))
#define BENDFIT_RESTRICT __restrict
#else
typedef double MODEL_vector;
#define BENDFIT_ALIGNED
#define BENDFIT_RESTRICT
#endif
enum { MODEL_vectors = 8 * sizeof(double) / sizeof(MODEL_vector) };

/* A short loop that is unrolled, so that its arrays can stay in registers. */
#if defined(__GNUC__) && __GNUC__ >= 8
#define BENDFIT_EACH(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)
#else
#define BENDFIT_EACH(i, count) for (int i = 0; i < (count); i++)
#endif

/* @about-classes */
/* The outputs are the probabilities of classes. This gives the name of output k, from 0. */
const char *MODEL_class_name(int k);

/* @procedures */

static inline const MODEL_vector *MODEL_strip(const double *first)
{
    return (const MODEL_vector *)first;
}

static const MODEL_vector MODEL_zero = {0};

/* @probabilities */
/* From one row's logits f to p = exp(f) / sum exp(f), and dp_k = p_k (df_k - sum_j p_j df_j). */
static void MODEL_to_probabilities(double *y, double *jacobian)
{
    double top = y[0], sum = 0;
    for (int k = 1; k < MODEL_outputs; k++)
        top = y[k] > top ? y[k] : top;
    for (int k = 0; k < MODEL_outputs; k++)
        sum += y[k] = exp(y[k] - top);
    for (int k = 0; k < MODEL_outputs; k++)
        y[k] /= sum;
    for (int j = 0; jacobian && j < MODEL_inputs; j++) {
        double mean = 0;
        for (int k = 0; k < MODEL_outputs; k++)
            mean += y[k] * jacobian[k * MODEL_inputs + j];
        for (int k = 0; k < MODEL_outputs; k++)
            jacobian[k * MODEL_inputs + j] = y[k] * (jacobian[k * MODEL_inputs + j] - mean);
    }
}

/* @columns */
/* u is the scaled inputs, in rows of MODEL_span. */
static void MODEL_scale_inputs(int rows, const double *BENDFIT_RESTRICT x,
                               double *BENDFIT_RESTRICT u)
{
    for (int r = 0; r < rows; r++) {
        for (int j = MODEL_span - MODEL_lanes; j < MODEL_span; j++)
            u[r * MODEL_span + j] = 0;
        for (int j = 0; j < MODEL_inputs; j++)
            u[r * MODEL_span + j] = (x[r * MODEL_inputs + j] - MODEL_shift[j]) * MODEL_factor[j];
    }
    for (int j = 0; MODEL_logged_in > 0 && j < MODEL_inputs; j++)
        for (int r = 0; MODEL_logarithm[j] && r < rows; r++) {
            double value = x[r * MODEL_inputs + j];
            value = log(value < MODEL_least[j] ? MODEL_least[j] : value);
            u[r * MODEL_span + j] = (value - MODEL_shift[j]) * MODEL_factor[j];
        }
}

static void MODEL_unscale_outputs(int rows, const double *BENDFIT_RESTRICT sums,
                                  double *BENDFIT_RESTRICT y)
{
    const double *shift = MODEL_shift + MODEL_inputs, *scale = MODEL_scale + MODEL_inputs;
    for (int r = 0; r < rows; r++)
        for (int k = 0; k < MODEL_outputs; k++)
            y[r * MODEL_outputs + k] =
                shift[k] + scale[k] * (MODEL_bias[k] + sums[r * MODEL_pitch + k]);
    for (int k = 0; MODEL_logged_out > 0 && k < MODEL_outputs; k++)
        for (int r = 0; MODEL_logarithm[MODEL_inputs + k] && r < rows; r++)
            y[r * MODEL_outputs + k] = exp(y[r * MODEL_outputs + k]);
}

/* The chain rule, through the inputs' scaling. */
static void MODEL_times_input_slopes(const double *x, double *jacobian)
{
    for (int k = 0; k < MODEL_outputs; k++)
        for (int j = 0; j < MODEL_inputs; j++)
            jacobian[k * MODEL_inputs + j] *= MODEL_factor[j];
    for (int j = 0; MODEL_logged_in > 0 && j < MODEL_inputs; j++)
        for (int k = 0; MODEL_logarithm[j] && k < MODEL_outputs; k++)
            jacobian[k * MODEL_inputs + j] *= x[j] < MODEL_least[j] ? 0 : 1 / x[j];
}

static void MODEL_times_output_slopes(const double *y, double *jacobian)
{
    for (int k = 0; k < MODEL_outputs; k++) {
        double slope =
            MODEL_scale[MODEL_inputs + k] * (MODEL_logarithm[MODEL_inputs + k] ? y[k] : 1);
        for (int j = 0; j < MODEL_inputs; j++)
            jacobian[k * MODEL_inputs + j] *= slope;
    }
}

/* Each row takes MODEL_room doubles of memory. With a jacobian there is only one row. */
static void MODEL_evaluate(int rows, const double *x, double *y, double *jacobian, double *memory)
{
    double *u = memory, *sums = memory + rows * (MODEL_room - MODEL_pitch);
    MODEL_scale_inputs(rows, x, u);
    for (int i = 0; i < rows * MODEL_pitch; i++)
        sums[i] = 0;
    for (int i = 0; jacobian && i < MODEL_outputs * MODEL_inputs; i++)
        jacobian[i] = 0;
    /* @call */
    MEMBER_add(rows, u, sums, jacobian, u + rows * MODEL_span);
    /* @call-bent */
    MEMBER_add_bent(rows, u, sums, jacobian, u + rows * MODEL_span);
    /* @call-mixed */
    MEMBER_add_mixed(rows, u, sums, jacobian, u + rows * MODEL_span);
    /* @link */
    if (jacobian)
        MODEL_times_input_slopes(x, jacobian);
    MODEL_unscale_outputs(rows, sums, y);
    if (jacobian)
        MODEL_times_output_slopes(y, jacobian);
    /* @link-classes */
    for (int r = 0; r < rows; r++)
        MODEL_to_probabilities(y + r * MODEL_outputs, jacobian);
    /* @entries */
}

/* The caller gives MODEL_given inputs. The model adds markers, which are 1 where one is blank. */
static void MODEL_complete(const double *x, double *complete)
{
    for (int j = 0; j < MODEL_given; j++)
        complete[j] = isnan(x[j]) ? MODEL_fill[j] : x[j];
    for (int m = 0; m < MODEL_markers; m++)
        complete[MODEL_given + m] = isnan(x[MODEL_marked[m]]) ? 1 : 0;
}

static void MODEL_answer(int rows, const double *x, double *y, double *jacobian, double *memory)
{
    if (!MODEL_fills) {
        MODEL_evaluate(rows, x, y, jacobian, memory);
        return;
    }
    double complete[MODEL_block * MODEL_inputs], slopes[MODEL_outputs * MODEL_inputs];
    MODEL_complete(x, complete);
    for (int r = 1; r < rows; r++)
        MODEL_complete(x + r * MODEL_given, complete + r * MODEL_inputs);
    MODEL_evaluate(rows, complete, y, jacobian ? slopes : NULL, memory);
    for (int k = 0; jacobian && k < MODEL_outputs; k++)
        for (int j = 0; j < MODEL_given; j++)
            jacobian[k * MODEL_given + j] = isnan(x[j]) ? 0 : slopes[k * MODEL_inputs + j];
}

void MODEL_predict(const double *x, double *y, double *jacobian)
{
    BENDFIT_ALIGNED double memory[MODEL_room];
    MODEL_answer(1, x, y, jacobian, memory);
}

void MODEL_predict_rows(size_t rows, const double *x, double *y, double *jacobian)
{
    BENDFIT_ALIGNED double memory[MODEL_block * MODEL_room];
    size_t step = jacobian ? 1 : MODEL_block;
    for (size_t r = 0; r < rows; r += step)
        MODEL_answer((int)(rows - r < step ? rows - r : step), x + r * MODEL_given,
                     y + r * MODEL_outputs,
                     jacobian ? jacobian + r * MODEL_outputs * MODEL_given : NULL, memory);
}

int MODEL_outside(const double *x)
{
    for (int j = 0; j < MODEL_given; j++)
        if (!(x[j] >= MODEL_low[j] && x[j] <= MODEL_high[j]))
            return 1;
    return 0;
}
