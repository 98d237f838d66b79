/* Networks with bends: against a naive reading of their definition, and against differences. */
#include "support.h"

static double kinked(const double *x)
{
    return fabs(x[0] - 0.3) + (x[1] > 0) * x[2];
}

/* 19 inputs fill more than a vector of floats. The last is a flag, and so has no curves. */
static bendfit_data table(int64_t rows, int64_t inputs, double noise)
{
    bendfit_data data = sample(rows, inputs, kinked, noise);
    for (int64_t i = 0; inputs > 3 && i < rows; i++)
        ((double *)data.x.data)[(i + 1) * inputs - 1] = (double)(i % 2);
    return data;
}

/* Of one hidden layer of tanh, in scaled units. */
static double naive(const bendfit_model *model, const double *u)
{
    bendfit_shape s = bendfit_model_shape(model);
    const double *theta = parameters_of(model);
    int64_t width = 2 * s.bent + s.inputs, units = s.hidden[0];
    double *features = numbers(width + 1);
    for (int64_t c = 0; c < 2 * s.bent; c++)
        for (int64_t k = 0; k < s.knots; k++) {
            const double *ramp = s.ramps + 2 * (c % s.bent * s.knots + k);
            features[c] +=
                *theta++ * fmin(fmax((u[s.bent_inputs[c % s.bent]] - ramp[0]) * ramp[1], 0), 1);
        }
    for (int64_t j = 0; j < s.inputs; j++) {
        double z = (u[j] - s.clips[2 * j]) * s.clips[2 * j + 1];
        features[2 * s.bent + j] = z / sqrt(1 + z * z / 9);
    }
    features[width] = 1;
    const double *last = theta + (width + 1) * units;
    double f = last[units];
    for (int64_t unit = 0; unit < units; unit++) {
        double sum = 0;
        for (int64_t i = 0; i <= width; i++)
            sum += features[i] * theta[i * units + unit];
        f += last[unit] * tanh(sum);
    }
    return f;
}

static bendfit_model *random_model(const bendfit_data *data, int instructions)
{
    configure("solver=adam epochs=0 hidden=3 bends=6 scale=none");
    bendfit_model *model = fit(data);
    int64_t count = bendfit_model_shape(model).parameters;
    OK(bendfit_set_parameters(context, model, random_numbers(count, 0.3), count));
    bendfit_set(context, "instructions",
                INSTRUCTIONS[instructions]); /* if the processor has them */
    return model;
}

START_TEST(values_and_slopes_follow_the_definition)
{
    int64_t inputs = _i % 2 ? 19 : 3;
    bendfit_data data = table(41, inputs, 0), other = table(7, inputs, 0);
    const bendfit_model *model = through_text(random_model(&data, _i / 2));
    ck_assert_int_eq(bendfit_model_shape(model).bent, _i % 2 ? 18 : 3);
    double *y = numbers(7), *slopes = numbers(7 * inputs), *x = (double *)other.x.data;
    OK(bendfit_jacobian(context, model, other.x, bendfit_into(y, 7, 1),
                        bendfit_into(slopes, 7, inputs)));
    for (int64_t i = 0; i < 7; i++, x += inputs) {
        ck_assert_double_eq_tol(y[i], naive(model, x), 1e-13);
        for (int64_t j = 0; j < inputs; j++) {
            double before = naive(model, x);
            x[j] += 1e-8;
            ck_assert_double_eq_tol(slopes[i * inputs + j], (naive(model, x) - before) / 1e-8,
                                    1e-6);
        }
    }
    FAILS(bendfit_hessian(context, model, other.x.data, numbers(inputs * inputs)),
          BENDFIT_ERROR_ARGUMENT, "tanh");
}
END_TEST

START_TEST(the_gradient_matches_differences)
{
    bendfit_data data = table(41, _i % 2 ? 19 : 3, 0);
    const bendfit_model *model = random_model(&data, _i / 2);
    int64_t count = bendfit_model_shape(model).parameters;
    double *theta = parameters_of(model), *gradient = numbers(count), above = 0, below = 0;
    OK(bendfit_set(context, "l2", "0.01"));
    OK(bendfit_loss(context, model, &data, theta, &above, gradient));
    for (int64_t i = 0; i < count; i++) {
        theta[i] += 1e-5;
        OK(bendfit_loss(context, model, &data, theta, &above, NULL));
        theta[i] -= 2e-5;
        OK(bendfit_loss(context, model, &data, theta, &below, NULL));
        theta[i] += 1e-5;
        ck_assert_double_eq_tol(gradient[i], (above - below) / 2e-5, 1e-8);
    }
}
END_TEST

START_TEST(each_solver_learns_a_step_better_with_bends)
{
    static const char *const solvers[] = {"lm epochs=40",
                                          "lbfgs epochs=200",
                                          "lbfgs epochs=200 precision=single",
                                          "adam epochs=150 learning-rate=0.02",
                                          "adam epochs=150 learning-rate=0.02 precision=single",
                                          "sgd epochs=150 batch-size=2"};
    bendfit_data data = table(400, 3, 0.01);
    configure("solver=%s hidden=4", solvers[_i]);
    double plain = rmse(fit(&data), &data);
    configure("solver=%s hidden=4 bends=16", solvers[_i]);
    ck_assert_double_lt(rmse(fit(&data), &data), 0.7 * plain);
}
END_TEST

START_TEST(two_runs_give_the_bits_of_one)
{
    bendfit_data data = table(100, 19, 0.1);
    const char *precision = _i ? "single" : "double";
    configure("solver=adam hidden=9x5 bends=5 epochs=6 precision=%s", precision);
    const bendfit_model *whole = fit(&data);
    configure("solver=adam hidden=9x5 bends=5 epochs=3 precision=%s", precision);
    ck_assert(same_parameters(whole, fit_from(&data, through_text(fit(&data)))));
}
END_TEST

START_TEST(the_default_bends_unless_it_must_be_smooth)
{
    bendfit_data data = table(600, 8, 0.15);
    double hessian[8][8];
    configure(_i ? "activation=tanh effort=0.2" : "effort=0.5");
    const bendfit_model *model = fit(&data);
    ck_assert_int_eq(bendfit_hessian(context, model, data.x.data, hessian[0]) == BENDFIT_OK, _i);
    ck_assert_int_eq(strstr(bendfit_report_text(model, "choice"), "bends") == NULL, _i);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_and_slopes_follow_the_definition, 0, 6);
    tcase_add_loop_test(tests, the_gradient_matches_differences, 0, 6);
    tcase_add_loop_test(tests, each_solver_learns_a_step_better_with_bends, 0, 6);
    tcase_add_loop_test(tests, two_runs_give_the_bits_of_one, 0, 2);
    tcase_add_loop_test(tests, the_default_bends_unless_it_must_be_smooth, 0, 2);
}
