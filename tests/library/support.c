#include "support.h"

#include <stdarg.h>

enum { MOST_KEPT = 20000 };

const char *const ACTIVATIONS[6] = {"sigmoid", "hard-sigmoid", "tanh",
                                    "relu",    "softplus",     "identity"};
const char *const INSTRUCTIONS[3] = {"baseline", "avx2", "avx512"};

#define SHORT "solver=adam epochs=5 validation=0.3 "
const char *const EVERY_MODEL[15] = {
    SHORT "activation=sigmoid hidden=7 log=x2",
    SHORT "activation=tanh hidden=5x9x4 log=x1,y1",
    SHORT "activation=softplus hidden=8x3 scale=range",
    SHORT "activation=identity hidden=2",
    "model=linear log=y2",
    "model=linear basis=poly:3 log=x3",
    "model=linear basis=poly:2 intercept=off",
    "model=linear basis=fourier:2",
    "model=linear basis=gauss:3 l2=1e-6",
    "model=kernel bandwidth=1.5 l2=1e-4 log=x1,y2",
    "model=kernel l2=1e-4",
    "solver=lm epochs=3 hidden=3 members=3",
    "solver=lbfgs epochs=9 hidden=4x3 members=2 log=y1",
    SHORT "activation=relu hidden=9x9",
    SHORT "activation=hard-sigmoid hidden=12",
};

bendfit_context *context;

static void *blocks[MOST_KEPT];
static bendfit_model *models[MOST_KEPT];
static int block_count, model_count;
static unsigned short stream[3];

void configure(const char *format, ...)
{
    char text[512], *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bendfit_option option;
    for (int i = 0; bendfit_option_at(i, &option); i++)
        OK(bendfit_set(context, option.name, NULL));
    for (char *name = strtok_r(text, "=", &rest); name; name = strtok_r(NULL, "=", &rest))
        OK(bendfit_set(context, name, strtok_r(NULL, " ", &rest)));
}

double *numbers(int64_t count)
{
    ck_assert_int_lt(block_count, MOST_KEPT);
    return blocks[block_count++] = calloc((size_t)count + 1, sizeof(double));
}

bendfit_model *keep(bendfit_model *model)
{
    ck_assert_int_lt(model_count, MOST_KEPT);
    return models[model_count++] = model;
}

bendfit_model *fit(const bendfit_data *data)
{
    bendfit_model *model = NULL;
    OK(bendfit_fit(context, data, &model));
    return keep(model);
}

bendfit_model *fit_from(const bendfit_data *data, const bendfit_model *start)
{
    bendfit_model *model = NULL;
    OK(bendfit_fit_from(context, data, start, &model));
    return keep(model);
}

bendfit_model *through_text(const bendfit_model *model)
{
    const char *text = "";
    bendfit_model *copy = NULL;
    OK(bendfit_save_text(context, model, &text));
    OK(bendfit_load_text(context, text, strlen(text), &copy));
    return keep(copy);
}

double *parameters_of(const bendfit_model *model)
{
    int64_t count = bendfit_model_shape(model).parameters;
    double *parameters = numbers(count);
    OK(bendfit_get_parameters(context, model, parameters, count));
    return parameters;
}

double *predict(const bendfit_model *model, bendfit_matrix x)
{
    int64_t outputs = bendfit_model_shape(model).outputs;
    double *y = numbers(x.rows * outputs);
    OK(bendfit_predict(context, model, x, bendfit_into(y, x.rows, outputs)));
    return y;
}

void reseed(int seed)
{
    stream[0] = 0x330e;
    stream[1] = (unsigned short)(seed * 40503);
    stream[2] = (unsigned short)(seed * 7919 + 1);
}

double uniform(double low, double high)
{
    return low + (high - low) * erand48(stream);
}

double normal(void)
{
    double radius = sqrt(-2 * log(1 - uniform(0, 1)));
    return radius * cos(uniform(0, 2 * M_PI));
}

int64_t between(int64_t low, int64_t high)
{
    return low + (int64_t)uniform(0, (double)(high - low + 1));
}

double *random_numbers(int64_t count, double size)
{
    double *values = numbers(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = uniform(-size, size);
    return values;
}

bendfit_data sample(int64_t rows, int64_t inputs, function *f, double noise)
{
    double *x = random_numbers(rows * inputs, 1), *y = numbers(rows);
    for (int64_t i = 0; i < rows; i++)
        y[i] = f(x + i * inputs) + noise * normal();
    return (bendfit_data){.x = bendfit_rows(x, rows, inputs), .y = bendfit_rows(y, rows, 1)};
}

double wave(const double *x)
{
    return sin(4.5 * x[0]);
}

double saddle(const double *x)
{
    return sin(2 * x[0]) * x[1];
}

bendfit_data positive_table(int64_t rows, int64_t inputs, int64_t outputs)
{
    double *x = numbers(rows * inputs), *y = numbers(rows * outputs);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < inputs; j++)
            x[i * inputs + j] = uniform(1, 2);
        for (int64_t k = 0; k < outputs; k++)
            y[i * outputs + k] =
                1.5 + 0.4 * sin(2 * x[i * inputs + k % inputs] * x[i * inputs + inputs - 1]) +
                uniform(-0.01, 0.01);
    }
    return (bendfit_data){.x = bendfit_rows(x, rows, inputs), .y = bendfit_rows(y, rows, outputs)};
}

double rmse(const bendfit_model *model, const bendfit_data *data)
{
    bendfit_errors errors = {0};
    OK(bendfit_evaluate(context, model, data, &errors, NULL));
    return errors.rmse;
}

double largest_gap(const double *a, const double *b, int64_t count)
{
    double gap = 0;
    for (int64_t i = 0; i < count; i++)
        gap = isnan(a[i] - b[i]) ? INFINITY : fmax(gap, fabs(a[i] - b[i]));
    return gap;
}

bool same_parameters(const bendfit_model *a, const bendfit_model *b)
{
    int64_t count = bendfit_model_shape(a).parameters;
    return count == bendfit_model_shape(b).parameters &&
           largest_gap(parameters_of(a), parameters_of(b), count) == 0;
}

static void set_up(void)
{
    context = bendfit_context_new();
    reseed(1);
}

static void tear_down(void)
{
    while (block_count > 0)
        free(blocks[--block_count]);
    while (model_count > 0)
        bendfit_model_free(models[--model_count]);
    bendfit_context_free(context);
}

int main(int argc, char **argv)
{
    (void)argc;
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 0);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed > 0;
}
