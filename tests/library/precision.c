/* What training in single precision must keep. engine.c holds it to the naive reference. */
#include "support.h"

START_TEST(single_precision_learns_as_well_as_double)
{
    static const char *const ways[] = {
        "sgd learning-rate=0.1 schedule=linear epochs=300", "adam epochs=200 validation=0.2",
        "adam epochs=100 activation=relu members=2", "lbfgs epochs=200 l2=1e-4", "lm"};
    bendfit_data data = sample(1000, 2, saddle, 0.1), test = sample(2000, 2, saddle, 0.1);
    configure("hidden=10 solver=%s", ways[_i]);
    const bendfit_model *wide = fit(&data);
    OK(bendfit_set(context, "precision", "single"));
    const bendfit_model *narrow = fit(&data);
    ck_assert(!same_parameters(wide, narrow));
    ck_assert_double_eq_tol(rmse(narrow, &test), rmse(wide, &test), 0.01 * rmse(wide, &test));
}
END_TEST

/* Equal rows are the worst case, since their rounding errors do not cancel. One step from the same
 * weights must be the same for a hundred of them as for millions. */
START_TEST(a_sum_over_millions_of_rows_keeps_its_digits)
{
    enum { ROWS = 8000000 };
    configure("hidden=3");
    bendfit_model *start = NULL;
    OK(bendfit_model_new(context, 1, 1, random_numbers(10, 1), &start));
    keep(start);
    double *x = numbers(ROWS), *y = numbers(ROWS);
    for (int i = 0; i < ROWS; i++) {
        x[i] = 0.7;
        y[i] = 3.1;
    }
    bendfit_data data = {.x = bendfit_rows(x, 100, 1), .y = bendfit_rows(y, 100, 1)};
    configure("solver=sgd batch-size=full epochs=1 learning-rate=0.1");
    const double *wanted = parameters_of(fit_from(&data, start));
    data.x.rows = data.y.rows = ROWS;
    OK(bendfit_set(context, "precision", "single"));
    ck_assert_double_lt(largest_gap(parameters_of(fit_from(&data, start)), wanted, 10), 2e-6);
}
END_TEST

START_TEST(columns_and_weights_may_lie_outside_a_floats_range)
{
    bendfit_data plain = sample(200, 1, wave, 0.1);
    double *x = numbers(200), *y = numbers(200), *weights = numbers(200), *huge = numbers(200);
    for (int i = 0; i < 200; i++) {
        x[i] = 1e9 + plain.x.data[i];
        y[i] = 1e-100 * plain.y.data[i];
        huge[i] = 1e120 * (weights[i] = uniform(0.5, 2));
    }
    plain.weights = weights;
    bendfit_data far = {bendfit_rows(x, 200, 1), bendfit_rows(y, 200, 1), .weights = huge};
    configure("solver=adam precision=single hidden=8 epochs=20");
    ck_assert_double_lt(largest_gap(parameters_of(fit(&plain)), parameters_of(fit(&far)), 25),
                        1e-5);
}
END_TEST

START_TEST(unscaled_values_too_large_for_a_float_are_refused)
{
    bendfit_data data = {.x = bendfit_rows((double[]){1, 2, 1e40}, 3, 1),
                         .y = bendfit_rows((double[]){1, 2, 3}, 3, 1)};
    bendfit_model *model = NULL;
    configure("solver=adam precision=single scale=none");
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_DATA, "too large for single");
}
END_TEST

START_TEST(a_resumed_fit_may_change_its_precision)
{
    bendfit_data data = sample(200, 2, saddle, 0);
    configure("solver=lbfgs precision=single hidden=8 epochs=50");
    const bendfit_model *rough = fit(&data);
    configure("precision=double epochs=200");
    const bendfit_model *fine = fit_from(&data, rough);
    ck_assert_double_lt(rmse(fine, &data), rmse(rough, &data) / 2);
    configure("precision=single epochs=0");
    ck_assert(same_parameters(fine, fit_from(&data, fine)));
}
END_TEST

START_TEST(lm_finishes_exact_rows_in_double_precision)
{
    configure("hidden=3");
    bendfit_model *teacher = NULL;
    double *parameters = random_numbers(13, 1);
    OK(bendfit_model_new(context, 2, 1, parameters, &teacher));
    bendfit_data data = sample(300, 2, saddle, 0);
    data.y = bendfit_rows(predict(keep(teacher), data.x), 300, 1);
    for (int i = 0; i < 13; i++)
        parameters[i] += uniform(-0.2, 0.2);
    OK(bendfit_set_parameters(context, teacher, parameters, 13));
    configure("solver=lm precision=single l2=0 epochs=300");
    ck_assert_double_lt(rmse(fit_from(&data, teacher), &data), 1e-12);
}
END_TEST

/* The networks' rounding shows which precision was chosen. */
START_TEST(the_automatic_choice_takes_single_precision_only_for_noisy_scaled_rows)
{
    static const struct {
        double noise;
        const char *scale, *precision;
    } cases[] = {{0.3, "standard", "single"}, {0, "standard", "double"}, {0.3, "none", "double"}};
    bendfit_data data = sample(200, 2, saddle, cases[_i].noise);
    configure("hidden=32 start=rows effort=0.1 scale=%s", cases[_i].scale);
    const bendfit_model *chosen = fit(&data);
    OK(bendfit_set(context, "precision", cases[_i].precision));
    ck_assert(same_parameters(chosen, fit(&data)));
    OK(bendfit_set(context, "precision", _i == 0 ? "double" : "single"));
    ck_assert(!same_parameters(chosen, fit(&data)));
}
END_TEST

START_TEST(a_named_precision_rules_out_no_family)
{
    bendfit_data data = sample(100, 2, saddle, 0);
    data.y = (bendfit_matrix){data.x.data, 100, 1, data.x.row_stride, 1};
    configure("precision=double");
    ck_assert_str_eq(bendfit_model_shape(fit(&data)).family, "linear");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, single_precision_learns_as_well_as_double, 0, 5);
    tcase_add_test(tests, a_sum_over_millions_of_rows_keeps_its_digits);
    tcase_add_test(tests, columns_and_weights_may_lie_outside_a_floats_range);
    tcase_add_test(tests, unscaled_values_too_large_for_a_float_are_refused);
    tcase_add_test(tests, a_resumed_fit_may_change_its_precision);
    tcase_add_test(tests, lm_finishes_exact_rows_in_double_precision);
    tcase_add_loop_test(
        tests, the_automatic_choice_takes_single_precision_only_for_noisy_scaled_rows, 0, 3);
    tcase_add_test(tests, a_named_precision_rules_out_no_family);
}
