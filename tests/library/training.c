/* The driver and the named solvers. */
#include "support.h"

static const char *const SOLVERS[] = {"sgd", "adam", "lbfgs", "lm"};

START_TEST(each_solver_learns_with_its_defaults)
{
    bendfit_data train = sample(400, 2, saddle, 0.01), test = sample(200, 2, saddle, 0);
    configure("solver=%s", SOLVERS[_i]);
    ck_assert_double_lt(rmse(fit(&train), &test), _i == 0 ? 0.05 : 0.015);
}
END_TEST

static double tilted_saddle(const double *x)
{
    return saddle(x) + x[0];
}

START_TEST(every_activation_trains_at_any_width_and_depth)
{
    static const char *const widths[] = {"4", "600", "12x12"};
    bendfit_data data = sample(100, 2, tilted_saddle, 0);
    configure("solver=%s activation=%s hidden=%s epochs=%d", SOLVERS[_i / 18], ACTIVATIONS[_i % 6],
              widths[_i / 6 % 3], _i < 18 ? 2000 : 60);
    bendfit_errors errors;
    OK(bendfit_evaluate(context, fit(&data), &data, &errors, NULL));
    /* No constant passes 0. sgd's small start makes a wide network very slow to learn. */
    ck_assert_double_gt(errors.r2, _i / 6 == 1 ? 0.002 : 0.25);
}
END_TEST

START_TEST(a_network_without_bends_is_least_squares)
{
    bendfit_data data = positive_table(60, 3, 2);
    configure("model=linear");
    const double *wanted = predict(fit(&data), data.x);
    static const char *const ways[] = {"sgd batch-size=full epochs=20000", "lbfgs", "lm l2=0"};
    configure("activation=identity hidden=4x3 solver=%s", ways[_i]);
    ck_assert_double_lt(largest_gap(predict(fit(&data), data.x), wanted, 120), 1e-7);
}
END_TEST

/* Both forms of lm, with weights, two layers and two outputs, end where the gradient vanishes. */
START_TEST(second_order_solvers_reach_a_minimum)
{
    bendfit_data data = positive_table(_i % 2 ? 12 : 600, 2, 2);
    double *weights = numbers(data.x.rows), gradient[64], loss = 0;
    for (int64_t i = 0; i < data.x.rows; i++)
        weights[i] = uniform(0, 5);
    data.weights = weights;
    configure("solver=%s hidden=4x3 l2=1e-3 epochs=3000", _i / 2 ? "lm" : "lbfgs");
    const bendfit_model *model = fit(&data);
    OK(bendfit_loss(context, model, &data, NULL, &loss, gradient));
    ck_assert_str_eq(bendfit_report_text(model, "stop"), "converged");
    ck_assert_double_lt(largest_gap(gradient, numbers(35), 35), 1e-5);
}
END_TEST

START_TEST(lm_interpolates_in_the_dual_form)
{
    bendfit_data data = sample(600, 8, saddle, 0.1);
    configure("solver=lm hidden=100 l2=0 epochs=40");
    ck_assert_double_lt(rmse(fit(&data), &data), 1e-9);
}
END_TEST

START_TEST(the_evidence_keeps_lm_from_learning_noise)
{
    bendfit_data train = sample(40, 1, wave, 0.2), test = sample(300, 1, wave, 0);
    configure("solver=lm hidden=20 epochs=200");
    const bendfit_model *model = fit(&train);
    configure("solver=lm hidden=20 epochs=200 l2=0");
    ck_assert_double_gt(bendfit_report_number(model, "l2"), 0);
    ck_assert_double_lt(rmse(model, &test), fmin(0.2, rmse(fit(&train), &test)));
}
END_TEST

START_TEST(lm_refuses_a_problem_too_large)
{
    bendfit_data data = sample(30000, 2, saddle, 0);
    bendfit_model *model = NULL;
    configure("solver=lm hidden=10000");
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_MEMORY, "bytes for 40001 parameters");
}
END_TEST

START_TEST(the_short_last_batch_counts)
{
    bendfit_data data = sample(5, 1, wave, 0);
    configure("solver=sgd batch-size=2 epochs=1");
    ck_assert_double_eq(bendfit_report_number(fit(&data), "updates"), 3);
    configure("solver=sgd batch-size=100 epochs=3");
    const bendfit_model *large = fit(&data);
    configure("solver=sgd batch-size=5 epochs=3");
    ck_assert(same_parameters(large, fit(&data)));
}
END_TEST

/* At a tiny rate, ten updates on a tenth of the rows are one update at ten times the rate. This
 * also shows that a shuffled epoch takes every row once. */
START_TEST(the_objective_is_the_same_at_any_batch_size)
{
    bendfit_data data = sample(100, 2, saddle, 0);
    configure("solver=adam hidden=5 epochs=3");
    bendfit_model *start = fit(&data);
    OK(bendfit_set_parameters(context, start, parameters_of(start), 21));
    configure("solver=sgd epochs=1 l2=0.5 batch-size=10 learning-rate=1e-7");
    const double *small = parameters_of(fit_from(&data, start));
    configure("solver=sgd epochs=1 l2=0.5 batch-size=full learning-rate=1e-6");
    const double *full = parameters_of(fit_from(&data, start));
    ck_assert_double_gt(largest_gap(full, parameters_of(start), 21), 1e-7);
    ck_assert_double_lt(largest_gap(full, small, 21), 1e-11);
}
END_TEST

START_TEST(resuming_gives_the_bits_of_one_run)
{
    static const char *const ways[] = {"sgd batch-size=7",
                                       "sgd momentum=0.9 batch-size=7",
                                       "adam batch-size=7",
                                       "adam validation=0.3",
                                       "lbfgs",
                                       "lm",
                                       "sgd batch-size=1 l2=0.01",
                                       "sgd batch-size=1 precision=single",
                                       "sgd momentum=0.9 batch-size=7 precision=single",
                                       "adam validation=0.3 precision=single",
                                       "lbfgs precision=single",
                                       "lm precision=single"};
    bendfit_data data = sample(50, 2, saddle, 0.1);
    configure("hidden=6 seed=9 epochs=10 solver=%s", ways[_i]);
    const bendfit_model *whole = fit(&data);
    OK(bendfit_set(context, "epochs", "5"));
    const bendfit_model *half = through_text(fit(&data));
    configure("epochs=5");
    const bendfit_model *resumed = fit_from(&data, half);
    ck_assert(same_parameters(whole, resumed));
    ck_assert_double_eq(bendfit_report_number(resumed, "epochs"), 10);
    ck_assert_int_eq(bendfit_model_history(resumed).rows, 10);
}
END_TEST

START_TEST(resuming_keeps_the_split_and_the_scaling)
{
    static const char *const cases[][3] = {{"solver=adam", "validation=0.3", "validation"},
                                           {"solver=adam validation=0.3", "seed=2", "seed"},
                                           {"solver=adam", "scale=range", "scale"},
                                           {"solver=adam", "hidden=3", "hidden"},
                                           {"hidden=2", "seed=1", "overfit"}};
    bendfit_data data = sample(30, 1, wave, 0.1);
    configure("epochs=2 %s", cases[_i][0]);
    bendfit_model *start = fit(&data), *model = NULL;
    configure("%s", cases[_i][1]);
    FAILS(bendfit_fit_from(context, &data, start, &model), BENDFIT_ERROR_OPTION, cases[_i][2]);
}
END_TEST

START_TEST(resuming_renews_the_patience)
{
    bendfit_data data = sample(40, 2, saddle, 0.5);
    configure("solver=lbfgs validation=0.4 patience=15");
    const bendfit_model *first = fit(&data);
    ck_assert_double_ge(bendfit_report_number(fit_from(&data, first), "epochs"),
                        bendfit_report_number(first, "epochs") + 15);
}
END_TEST

static int stop_within_an_epoch(const bendfit_progress *progress, void *updates)
{
    return progress->updates % *(int64_t *)updates != 0;
}

START_TEST(a_cancelled_fit_resumes_in_the_middle_of_its_epoch)
{
    bendfit_data data = sample(20000, 2, saddle, 0.1);
    configure("hidden=500 epochs=2 solver=%s batch-size=%d precision=%s", _i < 2 ? "adam" : "sgd",
              _i < 2 ? 100 : 1, _i % 2 ? "single" : "double");
    const bendfit_model *whole = fit(&data);
    bendfit_on_progress(context, stop_within_an_epoch, &(int64_t){_i < 2 ? 200 : 20000});
    const bendfit_model *part = through_text(fit(&data));
    ck_assert_str_eq(bendfit_report_text(part, "stop"), "cancelled");
    ck_assert_double_eq(bendfit_report_number(part, "epochs"), 0);
    bendfit_on_progress(context, NULL, NULL);
    ck_assert(same_parameters(whole, fit_from(&data, part)));
}
END_TEST

START_TEST(a_time_limit_ends_the_fit_with_a_model)
{
    bendfit_data data = sample(300, 2, saddle, 0.1);
    static const char *const ways[] = {"solver=adam epochs=1e12",
                                       "solver=sgd epochs=1e12 members=3", "hidden=9", "seed=1",
                                       "model=kernel"};
    configure("time-limit=1e-6 %s", ways[_i]);
    const bendfit_model *model = fit(&data);
    ck_assert_str_eq(bendfit_report_text(model, "stop"), "time");
    ck_assert(isfinite(rmse(model, &data)));
}
END_TEST

START_TEST(the_best_weights_come_back)
{
    bendfit_data data = sample(40, 2, saddle, 0.5);
    configure("solver=lbfgs hidden=30 epochs=300 validation=0.4 scale=none%s",
              _i ? " patience=100" : "");
    const bendfit_model *model = fit(&data);
    bendfit_matrix history = bendfit_model_history(model);
    double best = INFINITY, last = history.data[3 * history.rows - 1];
    for (int64_t i = 0; i < history.rows; i++)
        best = fmin(best, history.data[3 * i + 2]);
    ck_assert_double_gt(last, 1.05 * best);
    ck_assert_double_le(bendfit_report_number(model, "validation_mse"), best * (1 + 1e-12));
    ck_assert_double_eq(bendfit_report_number(model, "validation_rows"), 16);
    ck_assert_int_eq(strcmp(bendfit_report_text(model, "stop"), "patience") == 0, _i);
}
END_TEST

START_TEST(divergence_is_an_error)
{
    static const char *const ways[] = {
        "sgd learning-rate=1e100",           "adam learning-rate=1e100",
        "sgd learning-rate=1e100 epochs=1",  "sgd learning-rate=5 validation=0.2",
        "sgd learning-rate=1e100 members=2", "auto hidden=3 learning-rate=1e100"};
    bendfit_data data = sample(30, 1, wave, 0);
    bendfit_model *model = NULL;
    configure("solver=%s", ways[_i]);
    FAILS(bendfit_fit(context, &data, &model), BENDFIT_ERROR_DIVERGED, "diverged at update");
    ck_assert_ptr_nonnull(strstr(bendfit_error(context), "try a learning rate"));
    ck_assert_ptr_null(model);
}
END_TEST

START_TEST(one_seed_gives_one_model_and_leaves_rand_alone)
{
    bendfit_data data = sample(50, 2, saddle, 0.1);
    configure("solver=adam epochs=3 batch-size=8");
    srand(7);
    int expected = rand();
    srand(7);
    const bendfit_model *first = fit(&data);
    ck_assert_int_eq(rand(), expected);
    ck_assert(same_parameters(first, fit(&data)));
    OK(bendfit_set(context, "seed", "2"));
    ck_assert(!same_parameters(first, fit(&data)));
}
END_TEST

START_TEST(a_committee_is_one_wider_network)
{
    bendfit_data data = sample(200, 2, saddle, 0.1), test = sample(200, 2, saddle, 0);
    configure("hidden=7 members=4%s", _i ? " solver=lbfgs epochs=200" : "");
    const bendfit_model *model = fit(&data);
    ck_assert_int_eq(bendfit_model_shape(model).hidden[0], 28);
    ck_assert_double_eq(bendfit_report_number(model, "validation_rows"), 80);
    ck_assert_double_lt(rmse(model, &test), 0.06);
}
END_TEST

START_TEST(a_committee_of_deep_networks_is_the_sum_of_its_members)
{
    bendfit_data data = sample(200, 2, saddle, 0.1), test = sample(200, 2, saddle, 0);
    configure("hidden=6x4 members=3%s", _i ? " solver=lbfgs epochs=100" : "");
    const bendfit_model *model = through_text(fit(&data)), *member = NULL;
    ck_assert_str_eq(bendfit_model_shape(model).family, "committee");
    ck_assert_int_eq(bendfit_model_shape(model).parameters, 3L * 51);
    double *sum = numbers(200), share = 0;
    for (int m = 0; (member = bendfit_model_member(model, m, &share)); m++) {
        const double *own = predict(member, test.x);
        for (int i = 0; i < 200; i++)
            sum[i] += share * own[i];
    }
    ck_assert_double_lt(largest_gap(sum, predict(model, test.x), 200), 1e-14);
    ck_assert_double_lt(rmse(model, &test), 0.06);
}
END_TEST

/* Changing the latest rows must change nothing that was learnt. */
START_TEST(no_later_row_leaks_into_training)
{
    bendfit_data data = sample(100, 2, saddle, 0.1);
    configure("split=latest validation=0.2 %s", _i == 0   ? "model=linear"
                                                : _i == 1 ? "model=kernel"
                                                          : "solver=lbfgs epochs=1");
    const bendfit_model *before = fit(&data);
    for (int64_t i = 80; i < 100; i++) {
        ((double *)data.y.data)[i] += 1e-3;
        ((double *)data.x.data)[2 * i] *= 1.001;
    }
    const bendfit_model *after = fit(&data);
    ck_assert_double_eq(largest_gap(predict(before, data.x), predict(after, data.x), 100), 0);
    ck_assert_double_ne(bendfit_report_number(before, "validation_mse"),
                        bendfit_report_number(after, "validation_mse"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_solver_learns_with_its_defaults, 0, 4);
    tcase_add_loop_test(tests, every_activation_trains_at_any_width_and_depth, 0, 72);
    tcase_add_loop_test(tests, a_network_without_bends_is_least_squares, 0, 3);
    tcase_add_loop_test(tests, second_order_solvers_reach_a_minimum, 0, 4);
    tcase_add_test(tests, lm_interpolates_in_the_dual_form);
    tcase_add_test(tests, the_evidence_keeps_lm_from_learning_noise);
    tcase_add_test(tests, lm_refuses_a_problem_too_large);
    tcase_add_test(tests, the_short_last_batch_counts);
    tcase_add_test(tests, the_objective_is_the_same_at_any_batch_size);
    tcase_add_loop_test(tests, resuming_gives_the_bits_of_one_run, 0, 12);
    tcase_add_loop_test(tests, resuming_keeps_the_split_and_the_scaling, 0, 5);
    tcase_add_test(tests, resuming_renews_the_patience);
    tcase_add_loop_test(tests, a_cancelled_fit_resumes_in_the_middle_of_its_epoch, 0, 4);
    tcase_add_loop_test(tests, a_time_limit_ends_the_fit_with_a_model, 0, 5);
    tcase_add_loop_test(tests, the_best_weights_come_back, 0, 2);
    tcase_add_loop_test(tests, divergence_is_an_error, 0, 6);
    tcase_add_test(tests, one_seed_gives_one_model_and_leaves_rand_alone);
    tcase_add_loop_test(tests, a_committee_is_one_wider_network, 0, 2);
    tcase_add_loop_test(tests, a_committee_of_deep_networks_is_the_sum_of_its_members, 0, 2);
    tcase_add_loop_test(tests, no_later_row_leaks_into_training, 0, 3);
}
