/* A fit over the ranks against the same fit in one process. Every rank runs every test, in one
 * process each, and the last of three holds no rows. */
#include "bendfit_mpi.h"
#include "support.h"

static int rank, ranks;

static void finish(void)
{
    MPI_Finalize();
}

static bendfit_data own_part(bendfit_data whole)
{
    int64_t rows = whole.x.rows, cut = ranks == 1 ? rows : rows / 3;
    int64_t first = rank == 1 ? cut : 0, count = rank == 0 ? cut : rank == 1 ? rows - cut : 0;
    whole.x.data = count ? whole.x.data + first * whole.x.row_stride : NULL;
    whole.y.data = count ? whole.y.data + first * whole.y.row_stride : NULL;
    whole.weights = whole.weights && count ? whole.weights + first : NULL;
    whole.groups = whole.groups && count ? whole.groups + first : NULL;
    whole.x.rows = whole.y.rows = count;
    return whole;
}

static void spread(bool over_ranks)
{
    OK(bendfit_use_mpi(context, over_ranks ? MPI_COMM_WORLD : MPI_COMM_NULL));
    OK(bendfit_set(context, "threads", "1"));
}

static bendfit_model *fit_over_ranks(const bendfit_data *whole)
{
    bendfit_data part = own_part(*whole);
    spread(true);
    bendfit_model *model = fit(&part);
    spread(false);
    const char *text = "";
    OK(bendfit_save_text(context, model, &text));
    unsigned long hash = 0, least = 0, most = 0;
    for (; *text; text++)
        hash = (hash * 131 + (unsigned char)*text) % 1000000007;
    MPI_Allreduce(&hash, &least, 1, MPI_UNSIGNED_LONG, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(&hash, &most, 1, MPI_UNSIGNED_LONG, MPI_MAX, MPI_COMM_WORLD);
    ck_assert_msg(least == most, "the ranks' model files differ");
    return model;
}

static bendfit_data weighted_table(void)
{
    bendfit_data data = positive_table(500, 3, 2);
    double *weights = numbers(500);
    for (int i = 0; i < 500; i++)
        weights[i] = uniform(0, 2);
    data.weights = weights;
    return data;
}

START_TEST(the_loss_and_its_gradient_match)
{
    bendfit_data data = weighted_table(), part = own_part(data);
    configure("solver=adam hidden=5x4 epochs=2 l2=0.01");
    const bendfit_model *model = fit(&data);
    double alone[55], together[55];
    OK(bendfit_loss(context, model, &data, NULL, alone, alone + 1));
    spread(true);
    OK(bendfit_loss(context, model, &part, NULL, together, together + 1));
    ck_assert_double_lt(largest_gap(alone, together, 55), 1e-14);
}
END_TEST

START_TEST(fits_without_chance_match_to_rounding)
{
    static const char *const ways[] = {"model=linear",
                                       "model=linear basis=poly:3 l2=1e-4 log=x1 validation=0.2",
                                       "model=linear basis=fourier:2 scale=range",
                                       "solver=sgd batch-size=full epochs=20",
                                       "solver=lbfgs hidden=4 epochs=8",
                                       "solver=lm hidden=4 epochs=4 start=solved",
                                       "solver=sgd batch-size=full epochs=20 precision=single"};
    bendfit_data data = weighted_table();
    configure("%s", ways[_i]);
    const bendfit_model *alone = fit(&data), *together = fit_over_ranks(&data);
    ck_assert_double_lt(largest_gap(predict(alone, data.x), predict(together, data.x), 1000),
                        _i < 4   ? 1e-13
                        : _i < 6 ? 1e-9
                                 : 1e-6);
    ck_assert_double_eq(bendfit_report_number(together, "rows"), 500);
}
END_TEST

START_TEST(classes_match_where_a_rank_lacks_some)
{
    bendfit_data data = sample(300, 2, saddle, 0), part = own_part(data);
    for (int64_t i = 0; i < 300; i++)
        ((double *)data.y.data)[i] = i < 200 ? data.x.data[2 * i] + normal() > 0 : 2;
    configure("loss=cross-entropy %s", _i ? "solver=lm hidden=3 epochs=4" : "model=linear");
    spread(true);
    bendfit_model *none = NULL;
    ck_assert_int_eq(bendfit_fit(context, &part, &none), BENDFIT_ERROR_ARGUMENT);
    spread(false);
    data.class_names = (const char *[]){"a", "b", "c", NULL};
    const bendfit_model *alone = fit(&data), *together = fit_over_ranks(&data);
    ck_assert_double_lt(largest_gap(predict(alone, data.x), predict(together, data.x), 900), 1e-6);
}
END_TEST

START_TEST(trained_networks_match_in_held_out_error)
{
    static const char *const ways[] = {
        "solver=sgd epochs=150 schedule=linear learning-rate=0.2 hidden=10",
        "solver=adam epochs=60 hidden=10 learning-rate=0.02 schedule=linear validation=0.2",
        "solver=lbfgs hidden=10 epochs=200",
        "solver=lm hidden=10 epochs=30 validation=0.2 patience=10", "hidden=10"};
    bendfit_data data = sample(900, 2, saddle, 0.1), test = sample(2000, 2, saddle, 0.1);
    configure("%s", ways[_i]);
    double alone = rmse(fit(&data), &test);
    ck_assert_double_eq_tol(rmse(fit_over_ranks(&data), &test), alone, 0.05 * alone);
}
END_TEST

static int cancel(const bendfit_progress *progress, void *user)
{
    (void)user;
    return progress->epochs >= 2;
}

START_TEST(a_stop_on_one_rank_stops_all)
{
    bendfit_data data = sample(300, 2, saddle, 0.1);
    configure("solver=adam epochs=1e12");
    if (rank == ranks - 1 && _i)
        bendfit_on_progress(context, cancel, NULL);
    else if (rank == ranks - 1)
        OK(bendfit_set(context, "time-limit", "0.01"));
    ck_assert_str_eq(bendfit_report_text(fit_over_ranks(&data), "stop"), _i ? "cancelled" : "time");
}
END_TEST

static int cancel_at(const bendfit_progress *progress, void *fraction)
{
    return progress->fraction >= *(double *)fraction;
}

/* The second rank has the most rows, so it is the surest to poll. */
START_TEST(long_steps_match_and_stop_in_step)
{
    static const char *const ways[] = {"model=linear basis=poly:11", "model=linear basis=poly:10",
                                       "solver=lm hidden=350 epochs=1"};
    bendfit_data data = sample(3000, 4, saddle, 0.1);
    configure("%s", ways[_i]);
    const bendfit_model *alone = fit(&data), *together = fit_over_ranks(&data);
    ck_assert_double_lt(largest_gap(predict(alone, data.x), predict(together, data.x), 3000), 1e-9);
    for (int stop = 0; stop < 3; stop++) {
        double fraction = (_i == 2 ? 0.11 : 0.2) * (1 + stop);
        if (rank == (ranks > 1))
            bendfit_on_progress(context, cancel_at, &fraction);
        together = fit_over_ranks(&data);
        bendfit_on_progress(context, NULL, NULL);
        ck_assert_str_eq(bendfit_report_text(together, "stop"), "cancelled");
        ck_assert(_i == 2 || rmse(together, &data) < 0.2);
    }
}
END_TEST

START_TEST(linear_folds_of_groups_match)
{
    int64_t groups[300];
    for (int i = 0; i < 300; i++)
        groups[i] = i % 40;
    bendfit_data data = sample(300, 2, saddle, 0.1);
    data.groups = groups;
    configure("model=linear");
    double alone = bendfit_report_number(fit(&data), "validation_mse");
    ck_assert_double_eq_tol(bendfit_report_number(fit_over_ranks(&data), "validation_mse"), alone,
                            1e-13);
}
END_TEST

START_TEST(a_fault_on_one_rank_fails_all)
{
    static const bendfit_status expected[] = {BENDFIT_ERROR_DATA,     BENDFIT_ERROR_ARGUMENT,
                                              BENDFIT_ERROR_OPTION,   BENDFIT_ERROR_OPTION,
                                              BENDFIT_ERROR_DIVERGED, BENDFIT_ERROR_ARGUMENT};
    static const char *const ways[] = {"seed=1",
                                       "seed=1",
                                       "model=kernel",
                                       "members=2",
                                       "solver=sgd learning-rate=1e100",
                                       "solver=adam epochs=1"};
    bendfit_data part = own_part(sample(300, 2, saddle, 0.1));
    configure("%s", ways[_i]);
    spread(true);
    if (rank == 0 && _i == 0 && part.y.data)
        ((double *)part.y.data)[7] = NAN;
    if (rank == 0 && (_i == 1 || (_i == 5 && ranks == 1)))
        part.x.data = NULL;
    if (rank == 0 && _i == 5)
        OK(bendfit_set(context, "epochs", "2"));
    bendfit_model *model = NULL;
    ck_assert_int_eq(bendfit_fit(context, &part, &model), expected[_i]);
    ck_assert_ptr_null(model);
}
END_TEST

static long long allocations, failing;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern __typeof__(calloc) __real_calloc, __wrap_calloc;
void *__wrap_calloc(size_t count, size_t size)
{
    return failing && ++allocations == failing ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

START_TEST(any_failed_allocation_fails_all)
{
    static const char *const ways[] = {"model=linear basis=poly:2",
                                       "hidden=2 epochs=1 start=solved",
                                       "solver=lbfgs hidden=2 epochs=1"};
    bendfit_data part = own_part(sample(60, 2, saddle, 0.1));
    configure("%s", ways[_i]);
    spread(true);
    for (int failure = 1, failed = 1; failed; failure++) {
        bendfit_model *model = NULL;
        allocations = 0;
        failing = rank == 0 ? failure : 0;
        bendfit_status status = bendfit_fit(context, &part, &model);
        failing = 0;
        failed = allocations >= failure;
        MPI_Bcast(&failed, 1, MPI_INT, 0, MPI_COMM_WORLD);
        ck_assert_int_eq(status, failed ? BENDFIT_ERROR_MEMORY : BENDFIT_OK);
        keep(model);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    setenv("CK_FORK", "no", 1);
    MPI_Init(NULL, NULL);
    atexit(finish);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    tcase_add_test(tests, the_loss_and_its_gradient_match);
    tcase_add_loop_test(tests, fits_without_chance_match_to_rounding, 0, 7);
    tcase_add_loop_test(tests, trained_networks_match_in_held_out_error, 0, 5);
    tcase_add_loop_test(tests, a_stop_on_one_rank_stops_all, 0, 2);
    tcase_add_loop_test(tests, long_steps_match_and_stop_in_step, 0, 3);
    tcase_add_loop_test(tests, classes_match_where_a_rank_lacks_some, 0, 2);
    tcase_add_test(tests, linear_folds_of_groups_match);
    tcase_add_loop_test(tests, a_fault_on_one_rank_fails_all, 0, 6);
    tcase_add_loop_test(tests, any_failed_allocation_fails_all, 0, 3);
}
