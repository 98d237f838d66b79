/* Long stages poll and can be stopped, and the ways of solving that allow it are right. */
#include "support.h"

#include <pthread.h>

typedef struct watcher {
    pthread_t caller;
    double stop_at, fraction;
    int rises, strays;
    bool stopped;
} watcher;

static int watch(const bendfit_progress *progress, void *user)
{
    watcher *w = user;
    w->rises += progress->fraction > w->fraction;
    w->strays += w->stopped || !pthread_equal(pthread_self(), w->caller) ||
                 !(progress->fraction >= w->fraction && progress->fraction <= 1 + 1e-9);
    w->fraction = progress->fraction;
    return w->stopped = progress->fraction >= w->stop_at;
}

static bendfit_model *fit_until(const bendfit_data *data, double fraction, watcher *w)
{
    *w = (watcher){.caller = pthread_self(), .stop_at = fraction};
    bendfit_on_progress(context, watch, w);
    bendfit_model *model = fit(data);
    bendfit_on_progress(context, NULL, NULL);
    ck_assert_int_eq(w->strays, 0);
    return model;
}

static double plane(const double *x)
{
    return 2 * x[0] - x[1];
}

/* Every target is the plane, plus noise of its own. */
static bendfit_data planes(int64_t rows, int64_t inputs, int64_t outputs, double noise)
{
    bendfit_data data = sample(rows, inputs, plane, 0);
    double *y = numbers(rows * outputs);
    for (int64_t i = 0; i < rows * outputs; i++)
        y[i] = data.y.data[i / outputs] + noise * normal();
    data.y = bendfit_rows(y, rows, outputs);
    return data;
}

static const struct {
    int64_t rows, inputs, outputs;
    const char *options;
} LONG_SOLVES[] = {
    {30000, 300, 1, "model=linear"},
    {2500, 1200, 1, "model=linear"},
    {900, 2500, 1, "model=linear"},
    {900, 2500, 2, "model=linear l2=1e-6"},
    {3000, 300, 1000, "model=linear l2=1e-9"},
    {3000, 3, 1, "model=linear basis=poly:18"},
    {2000, 2, 1, "solver=lbfgs start=even hidden=1300 epochs=0"},
};

START_TEST(a_stopped_solve_gives_a_useful_model)
{
    int64_t inputs = LONG_SOLVES[_i].inputs, outputs = LONG_SOLVES[_i].outputs;
    bendfit_data data = planes(LONG_SOLVES[_i].rows, inputs, outputs, 0.05),
                 test = planes(200, inputs, outputs, 0);
    configure("%s", LONG_SOLVES[_i].options);
    watcher w;
    const bendfit_model *model = fit_until(&data, outputs > 2 ? 0.35 : 0.2, &w);
    ck_assert_str_eq(bendfit_report_text(through_text(model), "stop"), "cancelled");
    ck_assert_double_lt(w.fraction, 0.5);
    ck_assert(isnan(bendfit_report_number(model, "rank")));
    ck_assert_double_lt(rmse(model, &test), 0.1);

    OK(bendfit_set(context, "time-limit", "1e-9"));
    model = fit(&data);
    ck_assert_str_eq(bendfit_report_text(model, "stop"), "time");
    ck_assert_double_lt(rmse(model, &test), 0.1);
}
END_TEST

START_TEST(neither_watching_nor_threads_change_a_long_solve)
{
    bendfit_data data =
        planes(LONG_SOLVES[_i].rows, LONG_SOLVES[_i].inputs, LONG_SOLVES[_i].outputs, 0.05);
    configure("%s threads=1", LONG_SOLVES[_i].options);
    const bendfit_model *plain = fit(&data);
    configure("%s threads=3 time-limit=1e9", LONG_SOLVES[_i].options);
    watcher w;
    ck_assert(same_parameters(plain, fit_until(&data, INFINITY, &w)));
    ck_assert_int_gt(w.rises, 10);
    ck_assert_double_gt(w.fraction, 0.3);
}
END_TEST

/* The rows that come before the stop all lie at one end of the curve. */
START_TEST(a_stop_in_a_sorted_table_still_fits_all_of_it)
{
    enum { ROWS = 400000 };
    double *x = numbers(ROWS), *y = numbers(ROWS);
    for (int i = 0; i < ROWS; i++)
        y[i] = sin(6 * (x[i] = (double)i / ROWS)) + 0.01 * normal();
    bendfit_data data = {.x = bendfit_rows(x, ROWS, 1), .y = bendfit_rows(y, ROWS, 1)};
    configure("model=linear basis=poly:80 threads=1 time-limit=1e-9");
    const bendfit_model *model = fit(&data);
    ck_assert_str_eq(bendfit_report_text(model, "stop"), "time");
    ck_assert_double_lt(rmse(model, &data), 0.02);
}
END_TEST

START_TEST(short_work_is_never_cut)
{
    bendfit_data data = sample(300, 4, saddle, 0.1);
    configure("model=linear basis=poly:3");
    const bendfit_model *whole = fit(&data);
    OK(bendfit_set(context, "time-limit", "1e-9"));
    ck_assert(same_parameters(whole, fit(&data)));
}
END_TEST

/* Inputs that repeat others, or are constant, make a problem too large for dgelsd. Each copy must
 * get an equal part of the coefficient that dgelsd finds without them. */
START_TEST(a_large_deficient_rank_gives_the_shortest_solution)
{
    enum { DISTINCT = 300, COPIES = 4, INPUTS = DISTINCT * COPIES + 400 };
    int64_t rows = (int64_t[]){2000, 1400, 1000}[_i / 2];
    double l2 = _i % 2 ? 0.01 : 0, *x = numbers(rows * INPUTS);
    bendfit_data few = planes(rows, DISTINCT, 2, 1), many = few;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < INPUTS; j++)
            x[i * INPUTS + j] = j / DISTINCT < COPIES ? few.x.data[i * DISTINCT + j % DISTINCT] : 7;
    many.x = bendfit_rows(x, rows, INPUTS);
    configure("model=linear l2=%g", l2 / COPIES);
    const bendfit_model *small = fit(&few);
    ck_assert_str_eq(bendfit_report_text(small, "solver"), "dgelsd");
    configure("model=linear l2=%g", l2);
    const bendfit_model *large = fit(&many);
    ck_assert_double_eq(bendfit_report_number(large, "rank"), 1 + (l2 > 0 ? INPUTS : DISTINCT));
    const double *wanted = parameters_of(small) + 2, *found = parameters_of(large) + 2;
    for (int64_t j = 0; j < 2L * INPUTS; j++)
        ck_assert_double_eq_tol(
            found[j], j / 2 / DISTINCT < COPIES ? wanted[j % (2L * DISTINCT)] / COPIES : 0, 1e-7);
    if (l2 == 0 && rows < INPUTS)
        return;
    double widths[2][3][2];
    for (int m = 0; m < 2; m++)
        OK(bendfit_interval(context, m ? large : small, bendfit_rows(x, 1, m ? INPUTS : DISTINCT),
                            0.9, bendfit_into(widths[m][0], 1, 2), bendfit_into(widths[m][1], 1, 2),
                            bendfit_into(widths[m][2], 1, 2)));
    ck_assert_double_lt(largest_gap(widths[0][2], widths[1][2], 2), 1e-5);
}
END_TEST

static double ripple(const double *x)
{
    return sin(3 * x[0]) * cos(2 * x[1]);
}

START_TEST(a_wide_even_start_nears_rounding_error)
{
    bendfit_data data = sample(4000, 2, ripple, 0);
    configure("solver=lbfgs epochs=0 start=even hidden=1600 steepness=1.4");
    ck_assert_double_lt(rmse(fit(&data), &data), 1e-12);
}
END_TEST

/* Both forms of lm, with factors too large for one call of LAPACK, and a line search. */
START_TEST(a_step_that_is_cut_short_is_not_taken)
{
    static const char *const ways[] = {"solver=lm hidden=520", "solver=lm hidden=600",
                                       "solver=lbfgs hidden=3000 steepness=0.01"};
    bendfit_data data = sample(_i == 2 ? 8000 : 2100, 2, saddle, 0.1);
    configure("%s epochs=2 threads=1", ways[_i]);
    const bendfit_model *whole = fit(&data);
    if (_i < 2)
        ck_assert_double_lt(rmse(whole, &data), 0.3);
    /* In the second step of lm: its product, its factor, and that factor's inverse. */
    for (int stop = 0; stop < (_i == 2 ? 1 : 3); stop++) {
        watcher w;
        configure("%s epochs=2 threads=3", ways[_i]);
        const bendfit_model *part = fit_until(&data, (double[]){0.55, 0.67, 0.71}[stop], &w);
        ck_assert_str_eq(bendfit_report_text(part, "stop"), "cancelled");
        double updates = bendfit_report_number(part, "updates");
        ck_assert_double_eq(updates, bendfit_report_number(part, "epochs"));
        ck_assert(_i == 2 || updates == 1);
        configure("epochs=%g", 2 - updates);
        ck_assert(same_parameters(whole, fit_from(&data, through_text(part))));
    }
}
END_TEST

START_TEST(cross_validation_is_stopped_as_a_whole)
{
    bendfit_data data = sample(100, 2, saddle, 0.1);
    bendfit_score score;
    configure("%s time-limit=1e-9", _i ? "model=linear" : "solver=adam epochs=1e12");
    OK(bendfit_cross_validate(context, &data, 5, &score));
    ck_assert(isnan(score.held_out_mse) && isnan(score.train_mse) && isnan(score.standard_error));

    configure("%s", _i ? "model=linear" : "solver=adam epochs=10");
    watcher w = {.caller = pthread_self(), .stop_at = 0.5};
    bendfit_on_progress(context, watch, &w);
    OK(bendfit_cross_validate(context, &data, 5, &score));
    ck_assert(isnan(score.held_out_mse) && w.strays == 0 && w.fraction < 0.61);
}
END_TEST

enum { GROUP_INPUTS = 12 };

/* The rows of a group nearly share their inputs, and share an effect that those do not explain. */
static bendfit_data groups_of(int64_t groups, int64_t size, int64_t *labels)
{
    bendfit_data data = sample(groups * size, GROUP_INPUTS, plane, 0);
    double *x = (double *)data.x.data, *y = (double *)data.y.data, effect = 0;
    for (int64_t i = 0; i < groups * size; i++) {
        for (int64_t j = 0; i % size && j < GROUP_INPUTS; j++)
            x[i * GROUP_INPUTS + j] = x[(i - i % size) * GROUP_INPUTS + j] + 0.01 * normal();
        effect = i % size ? effect : normal();
        y[i] = plane(x + i * GROUP_INPUTS) + effect + 0.1 * normal();
        if (labels)
            labels[i] = i / size;
    }
    data.groups = labels;
    return data;
}

START_TEST(linear_intervals_cover_new_groups)
{
    enum { DRAWS = 20, ROWS = 500 };
    int64_t labels[400];
    double *y = numbers(ROWS), *lower = numbers(ROWS), *upper = numbers(ROWS);
    double covered = 0, claimed = 0, found = 0;
    configure("model=linear");
    for (int draw = 0; draw < DRAWS; draw++) {
        bendfit_data data = groups_of(40, 10, labels), test = groups_of(ROWS, 1, NULL);
        const bendfit_model *model = fit(&data);
        ck_assert_double_eq(bendfit_report_number(model, "validation_rows"), 400);
        OK(bendfit_interval(context, model, test.x, 0.95, bendfit_into(y, ROWS, 1),
                            bendfit_into(lower, ROWS, 1), bendfit_into(upper, ROWS, 1)));
        for (int i = 0; i < ROWS; i++)
            covered += lower[i] <= test.y.data[i] && test.y.data[i] <= upper[i];
        claimed += bendfit_report_number(model, "validation_mse");
        found += pow(rmse(model, &test), 2);
        data.groups = NULL;
        ck_assert(same_parameters(model, fit(&data)));
    }
    ck_assert_double_eq_tol(covered / (DRAWS * ROWS), 0.95, 0.03);
    ck_assert_double_eq_tol(claimed / found, 1, 0.35);
}
END_TEST

START_TEST(a_single_group_falls_back_on_leverages)
{
    int64_t labels[100];
    bendfit_data data = groups_of(1, 100, labels);
    configure("model=linear");
    const bendfit_model *model = fit(&data);
    double y[3];
    ck_assert(isnan(bendfit_report_number(model, "validation_mse")));
    OK(bendfit_interval(context, model, bendfit_rows(data.x.data, 1, GROUP_INPUTS), 0.9,
                        bendfit_into(y, 1, 1), bendfit_into(y + 1, 1, 1),
                        bendfit_into(y + 2, 1, 1)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_stopped_solve_gives_a_useful_model, 0, COUNT(LONG_SOLVES));
    tcase_add_loop_test(tests, neither_watching_nor_threads_change_a_long_solve, 0,
                        COUNT(LONG_SOLVES));
    tcase_add_test(tests, a_stop_in_a_sorted_table_still_fits_all_of_it);
    tcase_add_test(tests, short_work_is_never_cut);
    tcase_add_loop_test(tests, a_large_deficient_rank_gives_the_shortest_solution, 0, 6);
    tcase_add_test(tests, a_wide_even_start_nears_rounding_error);
    tcase_add_loop_test(tests, a_step_that_is_cut_short_is_not_taken, 0, 3);
    tcase_add_loop_test(tests, cross_validation_is_stopped_as_a_whole, 0, 2);
    tcase_add_test(tests, linear_intervals_cover_new_groups);
    tcase_add_test(tests, a_single_group_falls_back_on_leverages);
}
