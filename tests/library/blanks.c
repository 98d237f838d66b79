/* Blank inputs and categories, as C sees them. */
#include "support.h"

enum { ROWS = 60, BLANK_ROWS = 9 };

/* The first of two inputs is blank in the first rows. */
static bendfit_data with_blanks(void)
{
    bendfit_data data = sample(ROWS, 2, saddle, 0.01);
    for (int64_t i = 0; i < BLANK_ROWS; i++)
        ((double *)data.x.data)[i * data.x.row_stride] = NAN;
    return data;
}

START_TEST(a_nan_is_an_error_unless_it_is_asked_for)
{
    bendfit_data data = with_blanks();
    bendfit_model *model = NULL;
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_DATA, "row 1, column \"x1\"");
    configure("model=linear incomplete=fill");
    model = through_text(fit(&data));
    double y = 0, blank[] = {0.5, NAN}, infinite[] = {NAN, INFINITY};
    int outside = 1;
    OK(bendfit_predict_row(context, model, blank, &y, NULL, &outside));
    ck_assert(isfinite(y) && !outside);
    FAILS(bendfit_predict_row(context, model, infinite, &y, NULL, NULL), BENDFIT_ERROR_DATA, "x2");
    configure("model=linear");
    FAILS(bendfit_predict_row(context, model, blank, &y, NULL, NULL), BENDFIT_ERROR_DATA, "NaN");
    FAILS(bendfit_predict(context, model, data.x, bendfit_into(numbers(ROWS), ROWS, 1)),
          BENDFIT_ERROR_DATA, "NaN");
    data = sample(ROWS, 2, saddle, 0);
    model = fit(&data);
    configure("incomplete=fill");
    FAILS(bendfit_predict_row(context, model, blank, &y, NULL, NULL), BENDFIT_ERROR_DATA,
          "cannot fill");
}
END_TEST

START_TEST(dropping_is_fitting_the_other_rows)
{
    bendfit_data data = with_blanks(), rest = data;
    rest.x.data += BLANK_ROWS * data.x.row_stride;
    rest.y.data += BLANK_ROWS * data.y.row_stride;
    rest.x.rows = rest.y.rows = ROWS - BLANK_ROWS;
    configure("model=linear basis=poly:2 incomplete=drop");
    ck_assert(same_parameters(fit(&data), fit(&rest)));
    bendfit_score all, others;
    OK(bendfit_cross_validate(context, &data, 3, &all));
    OK(bendfit_cross_validate(context, &rest, 3, &others));
    ck_assert_double_eq(all.held_out_mse, others.held_out_mse);
}
END_TEST

static const char *const SMOOTH[] = {"solver=lm hidden=3 epochs=10", "model=linear basis=poly:2",
                                     "model=kernel bandwidth=1 l2=1e-3"};

START_TEST(derivatives_pass_over_markers_and_match_differences)
{
    bendfit_data data = with_blanks();
    configure("%s incomplete=fill", SMOOTH[_i]);
    const bendfit_model *model = fit(&data);
    ck_assert_int_eq(bendfit_model_shape(model).inputs, 2);
    ck_assert_int_eq(bendfit_model_blanks(model).markers, 1);
    ck_assert_str_eq(bendfit_model_column(model, 2)->name, "y");
    const double step = 1e-4;
    for (int blank = 0; blank < 2; blank++) {
        double first = blank ? NAN : 0.2, y[3], slopes[2], hessian[4];
        double x[] = {first, 0.3 - step, first, 0.3, first, 0.3 + step};
        OK(bendfit_predict(context, model, bendfit_rows(x, 3, 2), bendfit_into(y, 3, 1)));
        OK(bendfit_predict_row(context, model, x + 2, y + 1, slopes, NULL));
        OK(bendfit_hessian(context, model, x + 2, hessian));
        ck_assert_double_eq_tol(slopes[1], (y[2] - y[0]) / (2 * step), 1e-6);
        ck_assert_double_eq_tol(hessian[3], (y[2] - 2 * y[1] + y[0]) / (step * step), 1e-4);
        ck_assert_int_eq(slopes[0] == 0 && hessian[0] == 0 && hessian[1] == 0, blank);
    }
}
END_TEST

START_TEST(a_category_is_recorded_and_a_new_value_gets_the_mean)
{
    const char *values[] = {"red", "green", "blue"};
    const double x[] = {0, 0, 1, 0, 1, 0, 0, 1}, y[] = {1, 2, 2, 7}, unknown[] = {NAN, NAN};
    bendfit_category colour = {.name = "colour", .count = 3, .values = values};
    bendfit_data data = {.x = bendfit_rows(x, 4, 2), .y = bendfit_rows(y, 4, 1)};
    configure("model=linear incomplete=fill");
    OK(bendfit_set_categories(context, &colour, 1));
    bendfit_model *model = through_text(fit(&data));
    ck_assert_str_eq(bendfit_model_column(model, 1)->category->values[2], "blue");
    ck_assert_double_eq_tol(*predict(model, bendfit_rows(unknown, 1, 2)), 3, 1e-12);
    colour.first = 1;
    OK(bendfit_set_categories(context, &colour, 1));
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_ARGUMENT, "ends at input 3");
    colour.count = 1;
    FAILS(bendfit_set_categories(context, &colour, 1), BENDFIT_ERROR_ARGUMENT, "two values");
}
END_TEST

/* As if a second process had the same rows. */
static int sum_of_twins(double *values, int64_t count, void *user)
{
    (void)user;
    for (int64_t i = 0; i < count; i++)
        values[i] *= 2;
    return 0;
}

START_TEST(processes_refuse_to_fill)
{
    bendfit_data data = with_blanks();
    bendfit_model *model = NULL;
    configure("solver=adam incomplete=fill");
    OK(bendfit_set_processes(context, 0, 2, sum_of_twins, NULL));
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_OPTION, "incomplete");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_nan_is_an_error_unless_it_is_asked_for);
    tcase_add_test(tests, dropping_is_fitting_the_other_rows);
    tcase_add_loop_test(tests, derivatives_pass_over_markers_and_match_differences, 0,
                        COUNT(SMOOTH));
    tcase_add_test(tests, a_category_is_recorded_and_a_new_value_gets_the_mean);
    tcase_add_test(tests, processes_refuse_to_fill);
}
