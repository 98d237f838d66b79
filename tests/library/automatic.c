/* The fit with no options, and its folds. */
#include "choose/policy.h"
#include "support.h"
#include "train/split.h"

static double runge(const double *x)
{
    return 1 / (1 + 25 * x[0] * x[0]);
}

static double step(const double *x)
{
    return x[0] > 0.2;
}

static double nothing(const double *x)
{
    (void)x;
    return 0;
}

static double plane(const double *x)
{
    return 3 * x[0] - x[1];
}

static double three_matter(const double *x)
{
    return sin(3 * x[0]) + x[1] * x[2];
}

static const struct {
    function *f;
    int64_t rows, inputs;
    double noise, bound; /* on the error against the noise-free function */
} CASES[] = {
    {wave, 400, 1, 0, 0.7e-11},          {runge, 400, 1, 0, 0.28e-11},
    {saddle, 4000, 2, 0, 0.45e-8},       {wave, 20, 1, 0.2, 0.3},
    {nothing, 300, 5, 1, 0.2},           {step, 300, 1, 0, 0.08},
    {three_matter, 800, 200, 0.1, 0.25}, {saddle, 40000, 2, 0.1, 0.01},
};

START_TEST(the_default_fit_is_good)
{
    bendfit_data train = sample(CASES[_i].rows, CASES[_i].inputs, CASES[_i].f, CASES[_i].noise);
    bendfit_data test = sample(1000, CASES[_i].inputs, CASES[_i].f, 0);
    const bendfit_model *model = fit(&train);
    ck_assert_double_lt(rmse(model, &test), CASES[_i].bound);
    ck_assert_ptr_nonnull(bendfit_report_text(model, "choice"));
    ck_assert_double_le(bendfit_report_number(model, "validation_mse"),
                        bendfit_report_number(model, "linear_validation_mse"));
}
END_TEST

START_TEST(a_plane_gets_the_linear_model_unless_a_network_is_named)
{
    bendfit_data data = sample(300, 2, plane, _i ? 0.1 : 0);
    ck_assert_str_eq(bendfit_model_shape(fit(&data)).family, "linear");
    configure("hidden=3");
    ck_assert_int_eq(bendfit_model_shape(fit(&data)).hidden[0], 3);
}
END_TEST

START_TEST(named_options_narrow_the_choice)
{
    static const char *const ways[][2] = {{"learning-rate=0.02", "adam"},
                                          {"momentum=0.9", "sgd"},
                                          {"batch-size=16 hidden=8x4", "adam"},
                                          {"activation=relu", NULL},
                                          {"validation=0.25", NULL},
                                          {"split=latest", NULL},
                                          {"validation=0", "lm"},
                                          {"patience=30", NULL},
                                          {"scale=none", NULL}};
    bendfit_data data = sample(200, 2, saddle, 0.05), test = sample(200, 2, saddle, 0);
    configure("%s", ways[_i][0]);
    const bendfit_model *model = fit(&data);
    if (ways[_i][1])
        ck_assert_str_eq(bendfit_report_text(model, "solver"), ways[_i][1]);
    ck_assert_double_lt(rmse(model, &test), 0.12);
}
END_TEST

START_TEST(the_size_of_the_target_does_not_matter)
{
    static const double sizes[] = {1e-8, 1, -1e8};
    double *x = numbers(100), *y = numbers(100);
    for (int i = 0; i < 100; i++)
        y[i] = sizes[_i] * sin(x[i] = uniform(-3, 3));
    bendfit_data data = {.x = bendfit_rows(x, 100, 1), .y = bendfit_rows(y, 100, 1)};
    ck_assert_double_lt(rmse(fit(&data), &data), 1e-6 * fabs(sizes[_i]));
}
END_TEST

static const char *const METHODS[] = {
    "seed=1",       "hidden=2",    "solver=adam", "solver=lm", "solver=lbfgs members=2",
    "model=linear", "model=kernel"};

START_TEST(constant_columns_do_no_harm)
{
    const double x[] = {0, 5, 1, 5, 2, 5}, sevens[] = {7, 7, 7}, rising[] = {1, 2, 3};
    bendfit_data data = {.x = bendfit_rows(x, 3, 2), .y = bendfit_rows(sevens, 3, 1)};
    configure("%s", METHODS[_i]);
    ck_assert_double_eq(largest_gap(predict(fit(&data), data.x), sevens, 3), 0);
    data.y.data = rising;
    ck_assert_double_lt(rmse(fit(&data), &data), 0.6); /* a constant gives 0.82 */
}
END_TEST

START_TEST(rounding_is_not_spread)
{
    double *x = numbers(2000), *y = numbers(1000);
    for (int64_t i = 0; i < 1000; i++) {
        x[2 * i] = i % 2 ? 14.62 : nextafter(14.62, 15);
        x[2 * i + 1] = 1e-20 * (y[i] = (double)(1 + i % 3));
    }
    bendfit_data data = {.x = bendfit_rows(x, 1000, 2), .y = bendfit_rows(y, 1000, 1)};
    const bendfit_model *model = fit(&data);
    ck_assert_double_eq(bendfit_model_column(model, 0)->scale, 0);
    ck_assert_double_lt(rmse(model, &data), 1e-9);
}
END_TEST

START_TEST(a_few_rows_give_a_model_or_a_reason)
{
    bendfit_data data = sample(1 + _i % 3, 2, saddle, 0);
    configure("%s", METHODS[_i / 3]);
    ck_assert(isfinite(rmse(through_text(fit(&data)), &data)));
    OK(bendfit_set(context, "validation", "0.2"));
    bendfit_model *model = NULL;
    if (data.x.rows == 1)
        FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_DATA, "at least 2 distinct rows");
    else
        ck_assert(isfinite(rmse(fit(&data), &data)));
}
END_TEST

/* Rows 2k and 2k + 1 are copies, and rows 2k + 1 and 2k + 2 share a group within each ten. */
START_TEST(copies_and_groups_share_a_place)
{
    enum { ROWS = 200 };
    double values[ROWS][3];
    int64_t groups[ROWS];
    for (int i = 0; i < ROWS; i++) {
        values[i][0] = values[i][2] = floor(i / 2.0);
        values[i][1] = 1;
        groups[i] = i / 10 * 100 + (i % 10 + 1) / 2;
    }
    bf_error error = {0};
    bf_pool pool = {.error = &error};
    bf_samples samples = {ROWS, 1, 1, 3, false, .values = values[0]};
    bf_places places;
    ck_assert(bf_find_places(&(bf_job){.error = &error}, &pool, &samples, _i ? groups : NULL, 1,
                             false, &places));
    int together = _i ? 10 : 2, apart = 0;
    for (int i = 1; i < ROWS; i++) {
        ck_assert(i % together == 0 || places.place[i] == places.place[i - 1]);
        apart += places.place[i] != places.place[i - 1];
    }
    ck_assert_int_eq(apart, ROWS / together - 1);
    bf_pool_free(&pool);
}
END_TEST

static int stop_at(const bendfit_progress *progress, void *fraction)
{
    return progress->fraction >= *(double *)fraction;
}

START_TEST(a_stop_at_any_time_keeps_the_named_shape)
{
    bendfit_data data = sample(300, 2, saddle, 0.05);
    configure("hidden=8x6");
    bendfit_on_progress(context, stop_at,
                        &(double){LOOK_PROGRESS + (1 - LOOK_PROGRESS) * (0.02 + 0.12 * _i)});
    const bendfit_model *model = fit(&data);
    ck_assert_int_eq(bendfit_model_shape(model).parameters, 85);
    if (_i == 0) { /* before any training */
        ck_assert_double_lt(rmse(model, &data), 0.5);
        return;
    }
    ck_assert_double_lt(rmse(model, &data), 0.1);
    double claimed = bendfit_report_number(model, "validation_mse");
    if (bendfit_model_fact(model, BENDFIT_TRIALS, 0))
        ck_assert_double_lt(rmse(model, &data), 2 * sqrt(claimed));
}
END_TEST

static double ripples(const double *x)
{
    return sin(5 * x[0]) + sin(5 * x[1]);
}

START_TEST(one_narrow_network_is_scored_as_one)
{
    bendfit_data data = sample(1500, 2, ripples, 0.05), test = sample(3000, 2, ripples, 0.05);
    configure("hidden=3%s", _i ? " validation=0.3" : "");
    const bendfit_model *model = fit(&data);
    ck_assert_double_lt(rmse(model, &test),
                        1.1 * sqrt(bendfit_report_number(model, "validation_mse")));
}
END_TEST

/* Inputs rise with the row, so any block of rows that is left out shows. */
START_TEST(every_part_of_a_large_table_is_learnt)
{
    enum { ROWS = 50000 };
    double *x = numbers(ROWS), *y = numbers(ROWS), noise = _i ? 0.05 : 0;
    int64_t *groups = (int64_t *)numbers(ROWS);
    for (int i = 0; i < ROWS; i++) {
        x[i] = 2.0 * i / ROWS - 1;
        y[i] = sin(3 * x[i]) + noise * normal();
        groups[i] = i / 250 % 6;
    }
    bendfit_data data = {bendfit_rows(x, ROWS, 1), bendfit_rows(y, ROWS, 1),
                         .groups = _i ? groups : NULL};
    configure("split=%s", _i ? "random" : "latest");
    ck_assert_double_lt(rmse(fit(&data), &data), 1.02 * noise + 1e-4);
}
END_TEST

START_TEST(tiny_unscaled_targets_are_not_taken_for_exact)
{
    bendfit_data data = sample(200, 1, wave, 0);
    for (int i = 0; i < 200; i++)
        ((double *)data.y.data)[i] *= 1e-15;
    configure("scale=none");
    ck_assert_double_lt(rmse(fit(&data), &data), 1e-18);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_default_fit_is_good, 0, COUNT(CASES));
    tcase_add_loop_test(tests, a_plane_gets_the_linear_model_unless_a_network_is_named, 0, 2);
    tcase_add_loop_test(tests, named_options_narrow_the_choice, 0, 9);
    tcase_add_loop_test(tests, the_size_of_the_target_does_not_matter, 0, 3);
    tcase_add_loop_test(tests, constant_columns_do_no_harm, 0, COUNT(METHODS));
    tcase_add_test(tests, rounding_is_not_spread);
    tcase_add_loop_test(tests, a_stop_at_any_time_keeps_the_named_shape, 0, 8);
    tcase_add_loop_test(tests, one_narrow_network_is_scored_as_one, 0, 2);
    tcase_add_loop_test(tests, every_part_of_a_large_table_is_learnt, 0, 2);
    tcase_add_test(tests, tiny_unscaled_targets_are_not_taken_for_exact);
    tcase_add_loop_test(tests, a_few_rows_give_a_model_or_a_reason, 0, 3 * COUNT(METHODS));
    tcase_add_loop_test(tests, copies_and_groups_share_a_place, 0, 2);
}
