/* Training on derivatives: the two objectives against differences, and the fits from C. */
#include "support.h"

#include "engine/slope_loss.h"
#include "train/likelihood.h"

enum { ROWS = 30, INPUTS = 2, OUTPUTS = 3, SLOPES = ROWS * OUTPUTS * INPUTS };

static bf_error error;
static bf_pool pool = {.error = &error};
static bf_watch watch;

static bf_job plain_job(void)
{
    return (bf_job){&error, .kernels = bf_best_kernels(), .watch = &watch};
}

/* Arbitrary numbers. The last target knows other slopes than the first two. */
static bf_samples arbitrary_samples(int64_t outputs, bool with_slopes)
{
    bf_samples samples = bf_samples_new(&pool, ROWS, INPUTS, outputs, true);
    samples.slopes = with_slopes ? random_numbers(SLOPES, 1) : NULL;
    samples.slope_weight = 0.7;
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < INPUTS + outputs; j++)
            *bf_cell(&samples, i, j) = 2 + sin(1.7 * i * (j + 1) + j);
        samples.values[(i + 1) * samples.pitch - 1] = 1 + i % 2;
        for (int k = 0; with_slopes && k < outputs; k++)
            if (i % (k < 2 ? 3 : 4) == 0)
                bf_slopes(&samples, i, k)[i % INPUTS] = NAN;
    }
    return samples;
}

static void check_gradient(bf_objective *cost, double *vector, const int64_t *places, int64_t count)
{
    double *slopes = numbers(cost->size + 1);
    cost->evaluate(cost, vector, cost->all, slopes);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = places ? places[i] : i;
        vector[at] += 1e-5;
        double above = cost->evaluate(cost, vector, cost->all, NULL).total;
        vector[at] -= 2e-5;
        double below = cost->evaluate(cost, vector, cost->all, NULL).total;
        vector[at] += 1e-5;
        ck_assert_double_eq_tol(slopes[at], (above - below) / 2e-5, 1e-5);
    }
}

START_TEST(the_likelihoods_gradient_matches_differences)
{
    bool grouped = _i & 1, logged = _i & 4;
    bf_job job = plain_job();
    bf_samples samples = arbitrary_samples(OUTPUTS, _i & 2);
    uint32_t index[ROWS];
    int64_t groups[ROWS];
    double weights[ROWS], low[] = {1, 1, 1, 1, 1}, high[] = {3, 3, 3, 3, 3};
    for (int i = 0; i < ROWS; i++) {
        index[i] = (uint32_t)i;
        groups[i] = i / 3;
        weights[i] = 1 + i % 2;
    }
    bf_points points = {
        {&samples, index, .count = ROWS}, weights, grouped ? groups : NULL, low, high, true};
    bf_tuning_task task = {&points, (bool[]){logged, false, logged, false, false}, .ridge = NAN};
    bf_likelihood likelihood;
    ck_assert(bf_likelihood_new(&job, &pool, &task, OUTPUTS, &likelihood));
    double vector[BF_LANES] = {-3, -2, -1, 0.7, -0.5, grouped ? -1.3 : 0, -1, -2};
    check_gradient(&likelihood.objective, vector, NULL, bf_tuned_count(&samples));
    bf_pool_free(&pool);
}
END_TEST

/* The lines' squares add up to the loss, and their J'r to its gradient. */
static void check_lines(bf_problem problem, const double *theta)
{
    bf_residuals *r = problem.residuals;
    int64_t count = r->rows * r->per_row, pitch = bf_padded(r->unknowns + 1) + BF_LANES;
    double *lines = numbers(count * pitch), *bare = numbers(count),
           *slopes = numbers(problem.objective->size + 1), squares = 0;
    double loss =
        problem.objective->evaluate(problem.objective, theta, problem.objective->all, slopes).loss;
    r->prepare(r, theta);
    r->linearise(r, 0, theta, (bf_range){0, r->rows}, false, lines, pitch);
    r->linearise(r, 0, theta, (bf_range){0, r->rows}, true, bare, 1);
    for (int64_t i = 0; i < count; i++) {
        ck_assert_double_eq(bare[i], lines[i * pitch + r->unknowns]);
        squares += bare[i] * bare[i];
        for (int64_t j = 0; j < r->unknowns; j++)
            slopes[r->active[j]] -= 2 * bare[i] * lines[i * pitch + j] / r->count;
    }
    ck_assert_double_eq_tol(squares / r->count, loss, 1e-12);
    ck_assert_double_lt(
        largest_gap(slopes, numbers(problem.objective->size), problem.objective->size), 1e-12);
}

START_TEST(a_networks_slope_loss_matches_differences)
{
    static const char *const smooth[] = {"sigmoid", "tanh", "softplus"};
    bf_job job = plain_job();
    bf_samples samples = arbitrary_samples(_i % 2 ? OUTPUTS : 1, true);
    bf_rows rows = bf_rows_of(&job, &samples, NULL, ROWS);
    bf_network network;
    ck_assert(bf_network_shape(&error, &network, INPUTS, &(bf_widths){1, {5}}, samples.outputs,
                               bf_find_activation(smooth[_i / 2])));
    bf_network_loss of = {&job, &network, &bf_squared_loss, &rows};
    bf_problem problem = bf_network_problem(&pool, of, ROWS);
    problem.residuals = bf_network_residuals(&pool, of);
    bf_add_slope_loss(&pool, of, &problem);
    double *theta = numbers(network.size + BF_LANES);
    for (int64_t j = 0; j < network.parameters; j++)
        theta[problem.residuals->active[j]] = uniform(-0.7, 0.7);
    check_gradient(problem.objective, theta, problem.residuals->active, network.parameters);
    check_lines(problem, theta);
    bf_pool_free(&pool);
}
END_TEST

static double ridge(const double *x)
{
    return sin(2 * x[0] - x[1]) * exp(x[2]);
}

static double *slopes_of_ridge(const bendfit_data *data)
{
    double *slopes = numbers(3 * data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double *x = data->x.data + 3 * i;
        slopes[3 * i + 1] = -cos(2 * x[0] - x[1]) * exp(x[2]);
        slopes[3 * i] = -2 * slopes[3 * i + 1];
        slopes[3 * i + 2] = ridge(x);
    }
    return slopes;
}

static bendfit_status fit_with(const bendfit_data *data, const double *slopes,
                               bendfit_model **model)
{
    bendfit_derivatives known = {.values = bendfit_rows(slopes, data->x.rows, 3)};
    return bendfit_fit_with_derivatives(context, data, &known, NULL, model);
}

static const char *const METHODS[] = {"", "model=kernel", "solver=lm hidden=12",
                                      "solver=lbfgs hidden=12"};

START_TEST(derivatives_make_few_rows_enough)
{
    bendfit_data data = sample(25, 3, ridge, 0), test = sample(500, 3, ridge, 0);
    double *slopes = slopes_of_ridge(&data);
    slopes[4] = slopes[9] = NAN;
    bendfit_model *model = NULL, *other = NULL;
    configure("threads=1 %s", METHODS[_i]);
    OK(fit_with(&data, slopes, &model));
    ck_assert_double_eq(bendfit_report_number(keep(model), "derivatives"), 73);
    ck_assert_double_lt(rmse(model, &test), rmse(fit(&data), &test) / 2);
    configure("threads=2 %s", METHODS[_i]);
    OK(fit_with(&data, slopes, &other));
    ck_assert(same_parameters(model, keep(other)));
}
END_TEST

START_TEST(what_cannot_learn_them_says_so)
{
    static const char *const cases[][2] = {
        {"solver=adam", "sgd or adam"},          {"batch-size=4", "sgd or adam"},
        {"hidden=4x4", "several hidden layers"}, {"activation=relu", "kinks"},
        {"model=linear", "linear model"},        {"model=kernel bandwidth=1", "bandwidth"}};
    bendfit_data data = sample(25, 3, ridge, 0);
    bendfit_model *model = NULL;
    configure("%s", cases[_i][0]);
    FAILS(fit_with(&data, slopes_of_ridge(&data), &model), BENDFIT_ERROR_OPTION, cases[_i][1]);
}
END_TEST

START_TEST(bad_matrices_are_refused)
{
    bendfit_data data = sample(25, 3, ridge, 0);
    bendfit_model *model = NULL;
    double *slopes = slopes_of_ridge(&data);
    bendfit_derivatives narrow = {.values = bendfit_rows(slopes, 25, 2)};
    FAILS(bendfit_fit_with_derivatives(context, &data, &narrow, NULL, &model),
          BENDFIT_ERROR_ARGUMENT, "needs 3");
    slopes[7] = INFINITY;
    FAILS(fit_with(&data, slopes, &model), BENDFIT_ERROR_DATA, "row 3, column \"2\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_likelihoods_gradient_matches_differences, 0, 8);
    tcase_add_loop_test(tests, a_networks_slope_loss_matches_differences, 0, 6);
    tcase_add_loop_test(tests, derivatives_make_few_rows_enough, 0, COUNT(METHODS));
    tcase_add_loop_test(tests, what_cannot_learn_them_says_so, 0, 6);
    tcase_add_test(tests, bad_matrices_are_refused);
}
