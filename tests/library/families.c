/* Linear and kernel models, and every family's derivatives, weights and intervals. */
#include "support.h"

static double *coefficients_of(const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    double *values = numbers(shape.parameters);
    OK(bendfit_get_coefficients(context, model, bendfit_into(values, shape.terms, shape.outputs)));
    return values;
}

START_TEST(a_deficient_rank_is_fitted_and_reported)
{
    bendfit_data data = {.x = bendfit_rows((double[]){1, 1, 0, 2, 2, 0, 3, 3, 0}, 3, 3),
                         .y = bendfit_rows((double[]){2, 4, 6}, 3, 1)};
    configure("model=linear");
    const bendfit_model *model = fit(&data);
    ck_assert_double_eq(bendfit_report_number(model, "rank"), 2);
    ck_assert_int_eq(bendfit_model_shape(model).terms, 4);
    ck_assert_double_lt(rmse(model, &data), 1e-14);
    bendfit_data wide = sample(20, 150, saddle, 0.1);
    ck_assert_double_lt(rmse(fit(&wide), &wide), 1e-13);
}
END_TEST

START_TEST(polynomials_come_back_as_plain_powers)
{
    enum { ROWS = 5000 };
    const double wanted[] = {_i ? 0 : 7, 3, -2,    0.5, 0.25,
                             -1,         0, 0.125, 0,   4}; /* 1 a b aa ab bb aaa aab abb bbb */
    double *x = numbers(2L * ROWS), *y = numbers(ROWS);
    for (int64_t i = 0; i < ROWS; i++) {
        double a = x[2 * i] = uniform(5, 20), b = x[2 * i + 1] = uniform(-3, 1);
        y[i] = wanted[0] + 3 * a - 2 * b + 0.5 * a * a + 0.25 * a * b - b * b + 0.125 * a * a * b +
               4 * b * b * b;
    }
    configure("model=linear basis=poly:3 intercept=%s", _i ? "off" : "on");
    const bendfit_model *model =
        fit(&(bendfit_data){.x = bendfit_rows(x, ROWS, 2), .y = bendfit_rows(y, ROWS, 1)});
    ck_assert_double_lt(largest_gap(coefficients_of(model), wanted + _i, 10 - _i), 1e-11);
    ck_assert_int_eq(bendfit_model_factor(model, 7 - _i, 0), 2);
    ck_assert_int_eq(bendfit_model_factor(model, 7 - _i, 1), 1);
}
END_TEST

START_TEST(waves_and_bumps_fit_what_they_should)
{
    double x[101], y[101];
    for (int i = 0; i <= 100; i++) {
        x[i] = 10 + i;
        y[i] = 5 + 2 * cos(2 * M_PI * (i / 50.0 - 1));
    }
    bendfit_data data = {.x = bendfit_rows(x, 101, 1), .y = bendfit_rows(y, 101, 1)};
    configure("model=linear basis=fourier:2");
    ck_assert_double_lt(largest_gap(coefficients_of(fit(&data)), (double[]){5, 0, 0, 0, 2}, 5),
                        1e-13);
    configure("model=linear basis=gauss:20");
    ck_assert_double_lt(rmse(fit(&data), &data), 0.01);
}
END_TEST

/* Through the origin, the slope is sum(w x y) / (sum(w x x) + l2 sum(w)). */
START_TEST(the_ridge_follows_the_objective)
{
    bendfit_data data = {bendfit_rows((double[]){1, 2}, 2, 1), bendfit_rows((double[]){3, 5}, 2, 1),
                         .weights = (double[]){1, 3}};
    configure("model=linear intercept=off scale=none l2=0.5");
    ck_assert_double_eq_tol(*coefficients_of(fit(&data)), 33 / 15.0, 1e-15);
}
END_TEST

START_TEST(the_kernel_leave_one_out_error_is_exact)
{
    enum { ROWS = 30 };
    bendfit_data data = sample(ROWS, 2, saddle, 0.1);
    configure("model=kernel scale=none bandwidth=0.7 l2=0.001");
    double claimed = bendfit_report_number(fit(&data), "leave_one_out_mse"), squares = 0,
           weights[ROWS];
    OK(bendfit_set_number(context, "l2", 0.001 * ROWS / (ROWS - 1)));
    data.weights = weights;
    for (int out = 0; out < ROWS; out++) {
        for (int i = 0; i < ROWS; i++)
            weights[i] = i != out;
        squares += pow(predict(fit(&data), data.x)[out] - data.y.data[out], 2);
    }
    ck_assert_double_eq_tol(claimed, squares / ROWS, 1e-12);
}
END_TEST

START_TEST(repeated_rows_do_not_mislead_the_kernel_model)
{
    bendfit_data once = sample(60, 1, wave, 0.2), twice = sample(120, 1, wave, 0),
                 test = sample(200, 1, wave, 0);
    for (int i = 0; i < 120; i++) {
        ((double *)twice.x.data)[i] = once.x.data[i / 2];
        ((double *)twice.y.data)[i] = once.y.data[i / 2];
    }
    configure("model=kernel");
    ck_assert_double_lt(rmse(fit(&twice), &test), 0.12);
    ((double *)twice.y.data)[0] += 1;
    configure("model=kernel l2=0 bandwidth=1");
    ck_assert_double_lt(rmse(fit(&twice), &twice), 0.3);
}
END_TEST

START_TEST(a_large_kernel_model_uses_a_subset_and_says_so)
{
    bendfit_data data = sample(5000, 2, saddle, 0.05), test = sample(200, 2, saddle, 0);
    configure("model=kernel bandwidth=1 l2=1e-6");
    const bendfit_model *model = fit(&data);
    ck_assert_ptr_nonnull(strstr(bendfit_report_text(model, "choice"), "subset of 1024"));
    ck_assert_double_lt(rmse(model, &test), 0.01);
}
END_TEST

START_TEST(derivatives_match_central_differences)
{
    bendfit_data data = positive_table(90, 3, 2);
    configure("%s", EVERY_MODEL[_i]);
    const bendfit_model *model = fit(&data);
    double *y = numbers(180), *batch = numbers(540), hessian[2][3][3], value[2], slopes[2][3];
    OK(bendfit_jacobian(context, model, data.x, bendfit_into(y, 90, 2),
                        (bendfit_buffer){batch, 90, 6, 1, 90}));
    for (int64_t i = 0; i < 90; i += 11) {
        double x[3], sides[2][2], side_slopes[2][2][3];
        memcpy(x, data.x.data + 3 * i, sizeof x);
        OK(bendfit_predict_row(context, model, x, value, slopes[0], NULL));
        bool smooth = bendfit_hessian(context, model, x, hessian[0][0]) == BENDFIT_OK;
        ck_assert_int_eq(smooth, _i < 13);
        for (int j = 0; j < 3; j++) {
            for (int side = 0; side < 2; side++) {
                x[j] = data.x.data[3 * i + j] + (side ? 1e-5 : -1e-5);
                OK(bendfit_predict_row(context, model, x, sides[side], side_slopes[side][0], NULL));
            }
            x[j] = data.x.data[3 * i + j];
            for (int k = 0; k < 2; k++) {
                ck_assert_double_eq_tol(slopes[k][j], (sides[1][k] - sides[0][k]) / 2e-5, 1e-7);
                ck_assert_double_eq_tol(slopes[k][j], batch[(3L * k + j) * 90 + i], 1e-11);
                for (int m = 0; smooth && m < 3; m++)
                    ck_assert_double_eq_tol(hessian[k][j][m],
                                            (side_slopes[1][k][m] - side_slopes[0][k][m]) / 2e-5,
                                            1e-6);
            }
        }
    }
}
END_TEST

START_TEST(many_outputs_have_the_jacobian_of_their_differences)
{
    enum { ROWS = 5, OUTPUTS = 9 };
    configure("hidden=%s", _i ? "8x5" : "7");
    bendfit_model *model = NULL;
    OK(bendfit_model_new(context, 2, OUTPUTS, random_numbers(200, 0.5), &model));
    double *x = random_numbers(2L * ROWS, 1), y[ROWS][OUTPUTS], slopes[ROWS][OUTPUTS][2],
           last[OUTPUTS][2];
    OK(bendfit_predict_row(context, keep(model), x + 2L * (ROWS - 1), y[0], last[0], NULL));
    OK(bendfit_jacobian(context, model, bendfit_rows(x, ROWS, 2), bendfit_into(y[0], ROWS, OUTPUTS),
                        bendfit_into(slopes[0][0], ROWS, 2L * OUTPUTS)));
    ck_assert_double_lt(largest_gap(last[0], slopes[ROWS - 1][0], 2L * OUTPUTS), 1e-14);
    for (int j = 0; j < 2; j++) {
        for (int i = 0; i < ROWS; i++)
            x[2 * i + j] += 1e-8;
        const double *moved = predict(model, bendfit_rows(x, ROWS, 2));
        for (int at = 0; at < ROWS * OUTPUTS; at++) {
            double *before = &y[at / OUTPUTS][at % OUTPUTS];
            ck_assert_double_eq_tol((moved[at] - *before) / 1e-8,
                                    slopes[at / OUTPUTS][at % OUTPUTS][j], 1e-6);
            *before = moved[at];
        }
    }
}
END_TEST

START_TEST(derivatives_are_in_the_users_units)
{
    double x[50][2], y[50], value = 0, slopes[2];
    for (int i = 0; i < 50; i++) {
        x[i][0] = uniform(0, 1);
        x[i][1] = uniform(0, 1000);
        y[i] = 3 * x[i][0] + 0.002 * x[i][1];
    }
    configure("model=linear");
    const bendfit_model *model =
        fit(&(bendfit_data){.x = bendfit_rows(x[0], 50, 2), .y = bendfit_rows(y, 50, 1)});
    int outside = 1;
    OK(bendfit_predict_row(context, model, x[7], &value, slopes, &outside));
    ck_assert_double_lt(largest_gap(slopes, (double[]){3, 0.002}, 2), 1e-14);
    ck_assert(!outside);
    OK(bendfit_predict_row(context, model, (double[]){0.5, 1001}, &value, NULL, &outside));
    ck_assert(outside);
}
END_TEST

START_TEST(the_layers_give_the_predictions_in_the_users_units)
{
    double x[40], y[40], first[2][4], second[5];
    for (int i = 0; i < 40; i++)
        y[i] = 1000 + 50 * sin((x[i] = uniform(100, 200)) / 20);
    bendfit_data data = {.x = bendfit_rows(x, 40, 1), .y = bendfit_rows(y, 40, 1)};
    configure("solver=lbfgs hidden=4 epochs=30");
    const bendfit_model *model = fit(&data);
    OK(bendfit_get_layer(context, model, 0, bendfit_into(first[0], 2, 4)));
    OK(bendfit_get_layer(context, model, 1, bendfit_into(second, 5, 1)));
    for (int i = 0; i < 40; i++) {
        y[i] = second[4];
        for (int u = 0; u < 4; u++)
            y[i] += second[u] * tanh(first[0][u] * x[i] + first[1][u]);
    }
    ck_assert_double_lt(largest_gap(y, predict(model, data.x), 40), 1e-10);
}
END_TEST

START_TEST(intervals_cover_and_widen_outside)
{
    enum { ROWS = 4000 };
    static const char *const ways[] = {"model=linear", "model=kernel",
                                       "solver=lm hidden=8 validation=0.5", "seed=1"};
    bendfit_data data = sample(800, 2, saddle, 0.1), test = sample(ROWS, 2, saddle, 0.1);
    configure("%s", ways[_i]);
    const bendfit_model *model = through_text(fit(&data));
    double *y = numbers(ROWS), *lower = numbers(ROWS), *upper = numbers(ROWS), covered = 0;
    ((double *)test.x.data)[0] = 2;
    OK(bendfit_interval(context, model, test.x, 0.9, bendfit_into(y, ROWS, 1),
                        bendfit_into(lower, ROWS, 1), bendfit_into(upper, ROWS, 1)));
    for (int i = 0; i < ROWS; i++)
        covered += lower[i] <= test.y.data[i] && test.y.data[i] <= upper[i];
    ck_assert_double_eq_tol(covered / ROWS, 0.9, 0.04);
    ck_assert_double_gt(upper[0] - lower[0], 10 * (upper[1] - lower[1]));
}
END_TEST

START_TEST(too_few_held_out_rows_give_no_interval)
{
    bendfit_data data = sample(_i ? 15 : 200, 1, wave, 0.1);
    configure("%s", _i ? "model=linear" : "solver=lbfgs epochs=5");
    double y[3];
    FAILS(bendfit_interval(context, fit(&data), bendfit_rows(y, 1, 1), 0.95,
                           bendfit_into(memset(y, 0, sizeof y), 1, 1), bendfit_into(y + 1, 1, 1),
                           bendfit_into(y + 2, 1, 1)),
          BENDFIT_ERROR_DATA, "at least 19 held-out rows");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, many_outputs_have_the_jacobian_of_their_differences, 0, 2);
    tcase_add_test(tests, a_deficient_rank_is_fitted_and_reported);
    tcase_add_loop_test(tests, polynomials_come_back_as_plain_powers, 0, 2);
    tcase_add_test(tests, waves_and_bumps_fit_what_they_should);
    tcase_add_test(tests, the_ridge_follows_the_objective);
    tcase_add_test(tests, the_kernel_leave_one_out_error_is_exact);
    tcase_add_test(tests, repeated_rows_do_not_mislead_the_kernel_model);
    tcase_add_test(tests, a_large_kernel_model_uses_a_subset_and_says_so);
    tcase_add_loop_test(tests, derivatives_match_central_differences, 0, COUNT(EVERY_MODEL));
    tcase_add_test(tests, derivatives_are_in_the_users_units);
    tcase_add_test(tests, the_layers_give_the_predictions_in_the_users_units);
    tcase_add_loop_test(tests, intervals_cover_and_widen_outside, 0, 4);
    tcase_add_loop_test(tests, too_few_held_out_rows_give_no_interval, 0, 2);
}
