/* The vector kernels against long double, on every instruction set. Like them, this file is
 * compiled for each precision. */
#include "simd/kernels.h"

#include "base/size.h"
#include "support.h"

#include <float.h>

#define LIMIT(name) BF_BY_PRECISION(DBL_##name, FLT_##name)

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

static const bf_kernels *kernels_for(int index)
{
    return bf_kernels_for(index) ? bf_kernels_for(index) : bf_best_kernels();
}

static bf_real *random_reals(int64_t count)
{
    bf_real *values = (bf_real *)numbers(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (bf_real)uniform(-2, 2);
    return values;
}

static const bf_activation *activation_for(int index)
{
    return &kernels_for(index / COUNT(ACTIVATIONS))->activations[index % COUNT(ACTIVATIONS)];
}

START_TEST(activations_are_within_four_ulp)
{
    static const double sizes[] = {0.7, 3, BF_BY_PRECISION(40, 20), BF_BY_PRECISION(800, 110)};
    const bf_activation *activation = activation_for(_i);
    bf_real *z = random_reals(SAMPLES), *a = random_reals(SAMPLES);
    double worst = 0, where = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double any_size = pow(10, uniform(LIMIT(MIN_10_EXP) - 13, LIMIT(MAX_10_EXP)));
        a[i] = z[i] = (bf_real)(uniform(-1, 1) * (i % 5 < 4 ? sizes[i % 5] : any_size));
    }
    activation->apply(a, SAMPLES);
    for (int i = 0; i < SAMPLES; i++) {
        long double wanted = exact(activation->name, z[i]), error = fabsl(a[i] - wanted);
        double ulps =
            error <= LIMIT(MIN) ? 0 : (double)(error / ldexpl(LIMIT(EPSILON), ilogbl(wanted)));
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
    bf_real z[BF_LANES] = {INFINITY, -INFINITY, LIMIT(MAX), -LIMIT(MAX), 1e5F, -1e5F, NAN, -NAN};
    bf_real a[BF_LANES];
    memcpy(a, z, sizeof a);
    activation->apply(a, BF_LANES);
    for (int i = 0; i < 6; i++)
        ck_assert_msg(a[i] == (bf_real)exact(activation->name, z[i]), "%s(%g) = %g",
                      activation->name, z[i], a[i]);
    ck_assert(isnan(a[6]) && isnan(a[7]));
}
END_TEST

/* Rows go through in fours, and the last few alone. */
START_TEST(an_output_does_not_depend_on_its_rows_place)
{
    enum { ROWS = 5, SPAN = 7 * BF_LANES, LAST = (ROWS - 1) * SPAN };
    bf_real *values = random_reals(LAST + SPAN), *weights = random_reals(SPAN + 1), out[ROWS];
    long double wanted = weights[SPAN];
    for (int j = 0; j < SPAN; j++)
        wanted += (long double)weights[j] * (values[LAST + j] = values[j]);
    kernels_for(_i)->output(values, ROWS, SPAN, SPAN, weights, out);
    ck_assert(out[0] == out[ROWS - 1]);
    ck_assert_double_eq_tol(out[0], (double)wanted, SPAN * LIMIT(EPSILON));
}
END_TEST

START_TEST(a_transpose_is_padded_with_zeros_and_writes_no_further)
{
    reseed(_i);
    int64_t rows = between(1, 40), columns = between(1, 40), faults = 0;
    int64_t from_pitch = bf_padded(columns), to_pitch = bf_padded(rows);
    bf_real *from = random_reals(rows * from_pitch), *to = random_reals(columns * to_pitch + 1);
    bf_real beyond = to[columns * to_pitch];
    kernels_for(_i % 3)->transpose(from, from_pitch, rows, columns, to, to_pitch);
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = 0; i < to_pitch; i++)
            faults += to[j * to_pitch + i] != (i < rows ? from[i * from_pitch + j] : 0);
    ck_assert(faults == 0 && to[columns * to_pitch] == beyond);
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
    tcase_add_loop_test(tests, an_output_does_not_depend_on_its_rows_place, 0, 3);
    tcase_add_loop_test(tests, a_transpose_is_padded_with_zeros_and_writes_no_further, 0, 30);
    tcase_add_test(tests, the_hard_sigmoid_has_a_slope_of_a_quarter);
    tcase_add_loop_test(tests, a_shuffle_lists_every_row_once, 0, 80);
    tcase_add_test(tests, shuffles_are_even);
    tcase_add_loop_test(tests, long_shuffles_show_no_pattern, 0, 11);
}
