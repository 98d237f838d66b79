/* The vector kernels against long double, on every instruction set. */
#include "simd/kernels.h"

#include "support.h"

#include <float.h>

enum { SAMPLES = 400000 };

static long double exact(const char *name, long double z)
{
    if (strcmp(name, "sigmoid") == 0)
        return 1 / (1 + expl(-z));
    if (strcmp(name, "hard-sigmoid") == 0)
        return fminl(1, fmaxl(0, z / 4 + 0.5L));
    if (strcmp(name, "softplus") == 0)
        return fmaxl(z, 0) + log1pl(expl(-fabsl(z)));
    return strcmp(name, "tanh") == 0 ? tanhl(z) : strcmp(name, "relu") == 0 ? fmaxl(z, 0) : z;
}

static const bf_activation *activation_for(int index)
{
    const bf_kernels *kernels = bf_kernels_for(index / COUNT(ACTIVATIONS));
    return &(kernels ? kernels : bf_best_kernels())->activations[index % COUNT(ACTIVATIONS)];
}

START_TEST(activations_are_within_four_ulp)
{
    static const double sizes[] = {0.7, 3, 40, 800};
    const bf_activation *activation = activation_for(_i);
    double *z = numbers(SAMPLES), *a = numbers(SAMPLES), worst = 0, where = 0;
    for (int i = 0; i < SAMPLES; i++)
        a[i] = z[i] = uniform(-1, 1) * (i % 5 < 4 ? sizes[i % 5] : pow(10, uniform(-320, 300)));
    activation->apply(a, SAMPLES);
    for (int i = 0; i < SAMPLES; i++) {
        long double wanted = exact(activation->name, z[i]), error = fabsl(a[i] - wanted);
        double ulps = error <= DBL_MIN ? 0 : (double)(error / ldexpl(DBL_EPSILON, ilogbl(wanted)));
        if (!(ulps <= worst)) {
            worst = isnan(ulps) ? INFINITY : ulps;
            where = z[i];
        }
    }
    ck_assert_msg(worst <= 4, "%s is %g ulp off at %a", activation->name, worst, where);
}
END_TEST

START_TEST(activations_are_right_at_the_ends)
{
    const bf_activation *activation = activation_for(_i);
    double z[8] = {INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, 1e5, -1e5, NAN, -NAN}, a[8];
    memcpy(a, z, sizeof a);
    activation->apply(a, 8);
    for (int i = 0; i < 6; i++)
        ck_assert_msg(a[i] == (double)exact(activation->name, z[i]), "%s(%g) = %g",
                      activation->name, z[i], a[i]);
    ck_assert(isnan(a[6]) && isnan(a[7]));
}
END_TEST

START_TEST(the_hard_sigmoid_has_a_slope_of_a_quarter)
{
    configure("hidden=1 activation=hard-sigmoid");
    bendfit_model *model = NULL;
    OK(bendfit_model_new(context, 1, 1, (double[]){1, 0, 1, 0}, &model));
    ck_assert_double_eq(*predict(keep(model), bendfit_rows((double[]){1}, 1, 1)), 0.75);
}
END_TEST

START_TEST(a_shuffle_lists_every_row_once)
{
    int64_t count = _i < 70 ? _i + 1 : between(70, 100000);
    uint32_t *order = (uint32_t *)numbers(count);
    double *seen = numbers(count), twice = 0;
    bf_best_kernels()->shuffled(bf_shuffle_new(bf_random_stream(1, BF_FOR_SHUFFLE, 0, _i), count),
                                NULL, 0, count, order);
    for (int64_t i = 0; i < count; i++)
        twice += order[i] >= count || seen[order[i]]++ > 0;
    ck_assert_double_eq(twice, 0);
}
END_TEST

/* Over many epochs, each pair of rows should come first equally often. */
START_TEST(shuffles_are_even)
{
    enum { ROWS = 20, PAIRS = ROWS * (ROWS - 1), EACH = 100 };
    double counts[ROWS][ROWS] = {{0}}, chi_square = 0;
    for (int epoch = 0; epoch < PAIRS * EACH; epoch++) {
        uint32_t order[2];
        bf_best_kernels()->shuffled(
            bf_shuffle_new(bf_random_stream(1, BF_FOR_SHUFFLE, 0, epoch), ROWS), NULL, 0, 2, order);
        counts[order[0]][order[1]]++;
    }
    for (int a = 0; a < ROWS; a++)
        for (int b = 0; b < ROWS; b++)
            chi_square += a == b ? 0 : pow(counts[a][b] - EACH, 2) / EACH;
    ck_assert_double_lt(chi_square, 1.3 * PAIRS);
}
END_TEST

/* In a long order, the gaps between successive rows should be even too, also at a stride. */
START_TEST(long_shuffles_show_no_pattern)
{
    enum { ROWS = 100000, BINS = 100 };
    uint32_t *order = (uint32_t *)numbers(ROWS);
    bf_best_kernels()->shuffled(bf_shuffle_new(bf_random_stream(1, BF_FOR_SHUFFLE, 0, _i), ROWS),
                                NULL, 0, ROWS, order);
    double counts[BINS] = {0}, chi_square = 0, each = (double)ROWS / BINS;
    for (int i = 0; i < ROWS; i++)
        counts[(order[(i + (1 << _i)) % ROWS] + ROWS - order[i]) % ROWS / (ROWS / BINS)]++;
    for (int bin = 0; bin < BINS; bin++)
        chi_square += pow(counts[bin] - each, 2) / each;
    ck_assert_double_lt(chi_square, 2 * BINS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, activations_are_within_four_ulp, 0, 18);
    tcase_add_loop_test(tests, activations_are_right_at_the_ends, 0, 18);
    tcase_add_test(tests, the_hard_sigmoid_has_a_slope_of_a_quarter);
    tcase_add_loop_test(tests, a_shuffle_lists_every_row_once, 0, 80);
    tcase_add_test(tests, shuffles_are_even);
    tcase_add_loop_test(tests, long_shuffles_show_no_pattern, 0, 11);
}
