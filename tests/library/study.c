/* Cross-validation, diagnosis and curves. */
#include "support.h"

START_TEST(cross_validation_finds_the_noise_and_the_simplest_width)
{
    static const char *const widths[] = {"1", "6", "12"};
    bendfit_data data = sample(300, 1, wave, 0.1);
    bendfit_score scores[3];
    for (int i = 0; i < 3; i++) {
        configure("solver=lm hidden=%s", widths[i]);
        OK(bendfit_cross_validate(context, &data, 5, &scores[i]));
    }
    ck_assert_double_eq_tol(scores[1].held_out_mse, 0.01, 3 * scores[1].standard_error);
    ck_assert_double_eq(scores[1].parameters, 19);
    ck_assert_int_eq(bendfit_simplest(scores, 3), 1);
}
END_TEST

/* With a fold for each row, a constant model's error has a closed form. */
START_TEST(cross_validation_leaves_each_row_out)
{
    bendfit_data data = {.x = bendfit_rows((double[]){1, 1, 1, 1}, 4, 1),
                         .y = bendfit_rows((double[]){0, 1, 2, 5}, 4, 1)};
    bendfit_score score;
    configure("model=linear");
    OK(bendfit_cross_validate(context, &data, 4, &score));
    ck_assert_double_eq_tol(score.held_out_mse, 3.5 * 16 / 9, 1e-12);
}
END_TEST

static bool finds(bendfit_model *model, const bendfit_data *data, const char *name)
{
    OK(bendfit_diagnose(context, model, data));
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, BENDFIT_FINDINGS, i)); i++)
        if (!name || strcmp(fact->name, name) == 0)
            return true;
    return false;
}

static double steep(const double *x)
{
    return exp(12 * x[0]);
}

START_TEST(each_diagnosis_is_raised)
{
    static const struct {
        const char *finding, *options;
        function *f;
        int64_t rows, inputs;
        double noise;
    } cases[] = {
        {"linear", "solver=lbfgs activation=identity", wave, 200, 1, 0.1},
        {"linear", "solver=sgd epochs=3 steepness=0.01", wave, 200, 1, 0.1},
        {"improving", "solver=adam epochs=150", wave, 200, 1, 0.01},
        {"underfit", "solver=lm hidden=1", wave, 200, 1, 0.1},
        {"overfit", "model=linear basis=poly:6 validation=0.25", saddle, 40, 2, 0.3},
        {"decades", "model=linear basis=poly:4", steep, 200, 1, 0},
    };
    bendfit_data data = sample(cases[_i].rows, cases[_i].inputs, cases[_i].f, cases[_i].noise);
    configure("%s", cases[_i].options);
    ck_assert(finds(fit(&data), &data, cases[_i].finding));
}
END_TEST

START_TEST(idle_units_are_counted)
{
    bendfit_data data = sample(100, 1, wave, 0.1);
    bendfit_model *model = NULL;
    configure("hidden=3 activation=%s", _i ? "relu" : "sigmoid");
    OK(bendfit_model_new(context, 1, 1, (double[]){1, 1, 4, -20, -30, 0, 1, 1, 1, 0}, &model));
    ck_assert(finds(keep(model), &data, _i ? "dead" : "saturated"));
    ck_assert_double_eq(bendfit_report_number(model, _i ? "dead_units" : "saturated_units"), 2);
}
END_TEST

START_TEST(a_healthy_fit_has_no_findings)
{
    static const char *const ways[] = {"seed=1", "solver=lm hidden=8 validation=0.2",
                                       "solver=lbfgs hidden=16 activation=relu", "solver=adam",
                                       "model=kernel"};
    bendfit_data data = sample(300, 1, wave, 0.2);
    configure("%s", ways[_i]);
    ck_assert(!finds(fit(&data), &data, NULL));
}
END_TEST

static bendfit_model *curve(const bendfit_data *data, double max_error, int64_t segments)
{
    bendfit_model *model = NULL;
    OK(bendfit_curve(context, data, max_error, segments, &model));
    return keep(model);
}

static int64_t segments_of(const bendfit_model *model)
{
    return bendfit_model_shape(model).hidden[0];
}

/* A random walk in x and y, with `between_corners` samples on each straight piece. */
static bendfit_data walk(int64_t corners, int64_t between_corners)
{
    int64_t rows = corners * between_corners + 1;
    double *x = numbers(rows), *y = numbers(rows);
    for (int64_t c = 0; c < corners; c++) {
        double across = uniform(0.1, 2), up = normal();
        for (int64_t first = c * between_corners, i = 1; i <= between_corners; i++) {
            x[first + i] = x[first] + across * (double)i / (double)between_corners;
            y[first + i] = y[first] + up * (double)i / (double)between_corners;
        }
    }
    return (bendfit_data){.x = bendfit_rows(x, rows, 1), .y = bendfit_rows(y, rows, 1)};
}

START_TEST(a_piecewise_linear_curve_is_reproduced)
{
    reseed(_i);
    int64_t corners = between(1, 30);
    bendfit_data data = walk(corners, between(1, 20));
    const bendfit_model *model = through_text(curve(&data, 0, 0));
    ck_assert_int_eq(segments_of(model), corners);
    ck_assert_double_lt(largest_gap(predict(model, data.x), data.y.data, data.x.rows), 1e-12);
}
END_TEST

/* The bound holds at the samples and between them, and the two searches agree with each other. */
START_TEST(a_curve_keeps_its_bound)
{
    reseed(_i);
    int64_t corners = between(2, 300);
    bendfit_data fine = walk(corners, 8), data = fine;
    data.x.rows = data.y.rows = corners + 1;
    data.x.row_stride = data.y.row_stride = 8;
    double bound = pow(10, uniform(-3, 0.7));
    const bendfit_model *model = curve(&data, bound, 0);
    ck_assert_double_le(largest_gap(predict(model, fine.x), fine.y.data, fine.x.rows), bound);
    ck_assert_int_le(segments_of(model), corners);
    ck_assert_int_eq(segments_of(curve(&fine, bound, 0)), segments_of(model));
    ck_assert_double_le(bendfit_report_number(curve(&data, 0, segments_of(model)), "max_error"),
                        bound);
    if (segments_of(model) > 1)
        ck_assert_double_gt(
            bendfit_report_number(curve(&data, 0, segments_of(model) - 1), "max_error"),
            bound * (1 - 1e-6));
}
END_TEST

/* With k segments, the least error on x^2 over [0, 1] is 1 / (8 k^2). */
START_TEST(a_parabola_gets_the_known_optimum)
{
    enum { ROWS = 20001 };
    double *x = numbers(ROWS), *y = numbers(ROWS), k = 1 + 3 * _i;
    for (int i = 0; i < ROWS; i++)
        y[i] = pow(x[i] = 1 - i / (ROWS - 1.0), 2);
    bendfit_data data = {.x = bendfit_rows(x, ROWS, 1), .y = bendfit_rows(y, ROWS, 1)};
    ck_assert_int_eq(segments_of(curve(&data, 1.001 / (8 * k * k), 0)), (int)k);
    ck_assert_int_eq(segments_of(curve(&data, 0.999 / (8 * k * k), 0)), (int)k + 1);
    ck_assert_double_eq_tol(bendfit_report_number(curve(&data, 0, (int)k), "max_error") * 8 * k * k,
                            1, 1e-4);
}
END_TEST

START_TEST(smoothing_gives_sigmoids_and_a_smaller_error)
{
    bendfit_data data = sample(500, 1, wave, 0);
    bendfit_model *kinked = curve(&data, 0.05, 0), *smooth = NULL;
    OK(bendfit_smooth(context, &data, kinked, &smooth));
    ck_assert_str_eq(bendfit_model_shape(keep(smooth)).activation, "sigmoid");
    ck_assert_double_eq_tol(bendfit_report_number(smooth, "max_error"),
                            largest_gap(predict(smooth, data.x), data.y.data, 500), 1e-12);
    ck_assert_double_lt(bendfit_report_number(smooth, "max_error"), 0.005);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, cross_validation_finds_the_noise_and_the_simplest_width);
    tcase_add_test(tests, cross_validation_leaves_each_row_out);
    tcase_add_loop_test(tests, each_diagnosis_is_raised, 0, 6);
    tcase_add_loop_test(tests, idle_units_are_counted, 0, 2);
    tcase_add_loop_test(tests, a_healthy_fit_has_no_findings, 0, 5);
    tcase_add_loop_test(tests, a_piecewise_linear_curve_is_reproduced, 0, 40);
    tcase_add_loop_test(tests, a_curve_keeps_its_bound, 0, 60);
    tcase_add_loop_test(tests, a_parabola_gets_the_known_optimum, 0, 4);
    tcase_add_test(tests, smoothing_gives_sigmoids_and_a_smaller_error);
}
