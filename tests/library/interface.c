/* Options and bad arguments. */
#include "support.h"

START_TEST(bad_options_are_explained)
{
    FAILS(bendfit_set(context, "hiden", "3"), BENDFIT_ERROR_OPTION, "the nearest is \"hidden\"");
    FAILS(bendfit_set(context, "activation", "swish"), BENDFIT_ERROR_OPTION,
          "sigmoid|hard-sigmoid");
    static const char *const bad[][2] = {{"hidden", "0"},    {"hidden", "3x"},  {"hidden", "3,4"},
                                         {"epochs", "1.5"},  {"l2", "-1"},      {"l2", "nan"},
                                         {"l2", "0,5"},      {"basis", "poly"}, {"batch-size", "0"},
                                         {"validation", "1"}};
    for (int i = 0; i < COUNT(bad); i++) {
        FAILS(bendfit_set(context, bad[i][0], bad[i][1]), BENDFIT_ERROR_OPTION, bad[i][1]);
        ck_assert_ptr_null(bendfit_get(context, bad[i][0]));
    }
    OK(bendfit_set_number(context, "learning_rate", 0.1));
    ck_assert_str_eq(bendfit_get(context, "learning-rate"), "0.1");
}
END_TEST

START_TEST(an_option_without_a_use_is_refused)
{
    static const char *const cases[][2] = {
        {"solver=lbfgs batch-size=5", "batch-size"}, {"solver=adam momentum=0.5", "momentum"},
        {"model=linear hidden=3", "hidden"},         {"basis=poly:2", "needs model \"linear\""},
        {"solver=adam patience=3", "validation"},    {"log=nothing", "nothing"}};
    bendfit_data data = sample(20, 1, wave, 0);
    bendfit_model *model = NULL;
    configure("%s", cases[_i][0]);
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_OPTION, cases[_i][1]);
}
END_TEST

START_TEST(bad_values_are_refused_with_their_place)
{
    bendfit_data data = positive_table(20000, 3, 1);
    configure("model=linear log=x3");
    bendfit_model *model = fit(&data), *none = NULL;
    double *x = (double *)data.x.data + 3L * 14999, *y = numbers(20000);
    const double bad[] = {NAN, INFINITY, 1e200, 0};
    x[_i == 3 ? 2 : 1] = bad[_i];
    const char *place = _i == 3 ? "row 15000, column \"x3\"" : "row 15000, column \"x2\"";
    FAILS(bendfit_fit(context, &data, &none), BENDFIT_ERROR_DATA, place);
    FAILS(bendfit_predict(context, model, data.x, bendfit_into(y, 20000, 1)), BENDFIT_ERROR_DATA,
          place);
    FAILS(bendfit_predict_row(context, model, x, y, NULL, NULL), BENDFIT_ERROR_DATA, "row 1,");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    bendfit_data good = sample(10, 2, saddle, 0), data[6] = {good, good, good, good, good, good};
    data[0].x.data = NULL;
    data[1].x.rows = 0;
    data[2].y.rows = 9;
    data[3].x.row_stride = 0;
    data[4].x.column_stride = INT64_MIN;
    data[5].input_names = (const char *[]){"a", "\xff"};
    bendfit_model *model = NULL;
    for (int i = 0; i < COUNT(data); i++)
        ck_assert_int_eq(bendfit_fit(context, &data[i], &model), BENDFIT_ERROR_ARGUMENT);
    FAILS(bendfit_fit(context, NULL, &model), BENDFIT_ERROR_ARGUMENT, "null");
    FAILS(bendfit_fit(context, &good, NULL), BENDFIT_ERROR_ARGUMENT, "null");
    ck_assert_int_eq(bendfit_fit(NULL, &good, &model), BENDFIT_ERROR_ARGUMENT);
    double *y = numbers(40);
    FAILS(bendfit_predict(context, NULL, good.x, bendfit_into(y, 10, 1)), BENDFIT_ERROR_ARGUMENT,
          "null");
    configure("model=linear");
    model = fit(&good);
    FAILS(bendfit_predict(context, model, good.y, bendfit_into(y, 10, 1)), BENDFIT_ERROR_ARGUMENT,
          "has 1 columns, and needs 2");
    FAILS(bendfit_jacobian(context, model, good.x, bendfit_into(y, 10, 1),
                           (bendfit_buffer){y + 10, 10, 2, 1, 1}),
          BENDFIT_ERROR_ARGUMENT, "strides");
    FAILS(bendfit_get_parameters(context, model, y, 2), BENDFIT_ERROR_ARGUMENT, "3 parameters");
    good.weights = y;
    FAILS(bendfit_fit(context, &good, &model), BENDFIT_ERROR_DATA, "zero");
    y[4] = -1;
    FAILS(bendfit_fit(context, &good, &model), BENDFIT_ERROR_DATA, "row 5");
}
END_TEST

START_TEST(huge_sizes_are_refused_before_any_allocation)
{
    bendfit_model *model = NULL;
    configure("hidden=2147483647");
    FAILS(bendfit_model_new(context, 2147483647, 1, NULL, &model), BENDFIT_ERROR_MEMORY, "limit");
    FAILS(bendfit_model_new(context, 1, 1, NULL, &model), BENDFIT_ERROR_MEMORY,
          "6442450942 parameters");
    double *windows = numbers(1); /* never read: the copy cannot be made */
    bendfit_data data = {.x = {windows, 2000000000, 100000, 1, 1},
                         .y = {windows, 2000000000, 1, 1, 1}};
    configure("solver=adam");
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_MEMORY, "bytes of memory");
    data = sample(10, 30, wave, 0);
    configure("model=linear basis=poly:30");
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_MEMORY, "terms");
}
END_TEST

START_TEST(the_layout_and_the_order_of_the_rows_do_not_matter)
{
    bendfit_data data = positive_table(80, 3, 2), other = data;
    double *columns = numbers(240);
    for (int at = 0; at < 240; at++)
        columns[at % 3 * 80 + at / 3] = data.x.data[at];
    other.x = bendfit_columns(columns, 80, 3);
    configure("%s", EVERY_MODEL[_i]);
    const bendfit_model *model = fit(&data);
    ck_assert(same_parameters(model, fit(&other)));
    other.x = (bendfit_matrix){data.x.data + 79L * 3, 80, 3, -3, 1};
    other.y = (bendfit_matrix){data.y.data + 79L * 2, 80, 2, -2, 1};
    if (bendfit_model_shape(model).terms) /* a network's start is drawn from its rows */
        ck_assert_double_lt(largest_gap(predict(model, data.x), predict(fit(&other), data.x), 160),
                            1e-10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bad_options_are_explained);
    tcase_add_loop_test(tests, an_option_without_a_use_is_refused, 0, 6);
    tcase_add_loop_test(tests, bad_values_are_refused_with_their_place, 0, 4);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, huge_sizes_are_refused_before_any_allocation);
    tcase_add_loop_test(tests, the_layout_and_the_order_of_the_rows_do_not_matter, 0,
                        COUNT(EVERY_MODEL));
}
