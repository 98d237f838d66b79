/* The fast path against the naive reference and against central differences. */
#include "engine/slices.h"
#include "reference.h"
#include "support.h"

typedef struct problem {
    reference *naive;
    reference_data plain;
    bendfit_data data;
    bendfit_model *model;
    char shape[128];
} problem;

/* The same values with gaps, by columns, or from the last row up. */
static bendfit_matrix in_another_layout(const double *values, int64_t rows, int64_t columns)
{
    const int64_t strides[][2] = {{columns, 1}, {1, rows}, {2 * columns + 1, 2}, {-columns, 1}};
    const int64_t *stride = strides[between(0, 3)];
    double *copy = numbers(rows * (2 * columns + 1)) + (stride[0] < 0 ? (rows - 1) * columns : 0);
    for (int64_t at = 0; at < rows * columns; at++)
        copy[at / columns * stride[0] + at % columns * stride[1]] = values[at];
    return (bendfit_matrix){copy, rows, columns, stride[0], stride[1]};
}

static problem make_problem(const int64_t *widths, int count, int64_t rows, const char *activation)
{
    problem p = {.naive = reference_new(widths, count, activation)};
    int length = sprintf(p.shape, "activation=%s hidden=", activation);
    for (int l = 1; l < count - 1; l++)
        length += sprintf(p.shape + length, "%s%d", l > 1 ? "x" : "", (int)widths[l]);
    for (int64_t l = 1, at = 0; l < count; l++)
        for (int64_t i = 0; i < (widths[l - 1] + 1) * widths[l]; i++)
            p.naive->parameters[at++] = normal() / sqrt((double)widths[l - 1]);
    double *weights = between(0, 1) ? numbers(rows) : NULL;
    for (int64_t i = 0; weights && i < rows; i++)
        weights[i] = i % 7 == 3 ? 1e-9 : uniform(0.1, 3);
    p.plain = (reference_data){random_numbers(rows * widths[0], 2),
                               random_numbers(rows * widths[count - 1], 1), weights, rows};
    p.data =
        (bendfit_data){in_another_layout(p.plain.x, rows, widths[0]),
                       in_another_layout(p.plain.y, rows, widths[count - 1]), .weights = weights};
    configure("%s", p.shape);
    OK(bendfit_model_new(context, widths[0], widths[count - 1], p.naive->parameters, &p.model));
    keep(p.model);
    return p;
}

/* The last few are large enough to be cut into blocks and shares. */
static problem random_problem(int index)
{
    static const int64_t notable[] = {1, 7, 8, 9, 16, 33, 127, 128};
    reseed(index);
    bool large = index >= 108;
    int64_t widths[5] = {large ? between(100, 200) : between(1, 12)};
    int count = (int)between(3, large ? 4 : 5);
    for (int l = 1; l < count - 1; l++)
        widths[l] = large           ? between(120, 270)
                    : between(0, 1) ? notable[between(0, 7)]
                                    : between(1, 40);
    widths[count - 1] = between(0, 1) ? 1 : between(2, 10);
    return make_problem(widths, count, index % 9 == 0 ? 1 : between(2, 700),
                        ACTIVATIONS[index % 6]);
}

/* Falls back on the best where the processor lacks one. */
static void force_instructions(int index)
{
    const char *wanted = INSTRUCTIONS[index / 6 % 3];
    if (bendfit_set(context, "instructions", wanted) == BENDFIT_OK)
        ck_assert_str_eq(bendfit_get_platform(context).instructions, wanted);
}

START_TEST(predictions_and_gradients_match_the_reference)
{
    problem p = random_problem(_i);
    configure("l2=0.01");
    force_instructions(_i);
    int64_t inputs = p.data.x.columns, outputs = p.data.y.columns;
    double *y = predict(p.model, p.data.x), *row = numbers(outputs),
           *gradient = numbers(p.naive->count), loss = 0, gap = 0;
    for (int64_t i = 0; i < p.plain.rows; i++) {
        const double *wanted = reference_predict(p.naive, p.plain.x + i * inputs);
        OK(bendfit_predict_row(context, p.model, p.plain.x + i * inputs, row, NULL, NULL));
        gap = fmax(gap, fmax(largest_gap(y + i * outputs, wanted, outputs),
                             largest_gap(row, wanted, outputs)));
    }
    ck_assert_msg(gap < 1e-13, "%s: %g", p.shape, gap);
    OK(bendfit_loss(context, p.model, &p.data, NULL, &loss, gradient));
    ck_assert_double_eq_tol(loss, reference_gradient(p.naive, &p.plain, 0.01), 1e-12 * loss);
    ck_assert_double_lt(largest_gap(gradient, p.naive->gradient, p.naive->count), 1e-12);
    reference_free(p.naive);
}
END_TEST

/* Trains from the problem's weights on both sides, in both precisions. */
static void check_training(const problem *p, const reference_training *t)
{
    reference_train(p->naive, &p->plain, t);
    for (int single = 0; single < 2; single++) {
        OK(bendfit_set(context, "precision", single ? "single" : "double"));
        const bendfit_model *trained = fit_from(&p->data, p->model);
        double gap = largest_gap(parameters_of(trained), p->naive->parameters, p->naive->count);
        /* Adam magnifies the rounding of a gradient near 0. */
        ck_assert_double_lt(gap, single ? (t->adam ? 1e-4 : 1e-5) : (t->adam ? 1e-9 : 1e-13));
        ck_assert_double_eq(bendfit_report_number(trained, "updates"), (double)p->naive->updates);
    }
}

START_TEST(training_matches_the_reference)
{
    problem p = random_problem(_i);
    int64_t variant = between(0, 4), batches[] = {1, between(2, 40), between(41, 400), 1000};
    reference_training t = {variant == 0,
                            0.002,
                            variant == 1 ? 0.5 : 0,
                            variant == 2 ? 0.01 : 0,
                            batches[between(_i >= 108, 3)],
                            2};
    configure("solver=%s learning-rate=0.002 l2=%g batch-size=%d epochs=2 shuffle=off%s",
              t.adam ? "adam" : "sgd", t.l2, (int)t.batch, t.momentum > 0 ? " momentum=0.5" : "");
    force_instructions(_i);
    check_training(&p, &t);
    reference_free(p.naive);
}
END_TEST

/* The last penalty wipes out every weight at each update, which a block cannot follow. */
START_TEST(blocks_of_small_batches_match_the_reference)
{
    static const double penalties[] = {0, 0.01, 20, 250};
    problem p = random_problem(_i);
    reference_training t = {false, 0.002, 0, penalties[between(0, 3)], 1 + _i % 5, 2};
    configure("solver=sgd learning-rate=0.002 l2=%g batch-size=%d epochs=2 shuffle=off", t.l2,
              (int)t.batch);
    force_instructions(_i);
    check_training(&p, &t);
    reference_free(p.naive);
}
END_TEST

/* A momentum too small to count takes the same updates one at a time. Half of the problems have
 * row weights. */
START_TEST(blocks_match_single_updates_when_shuffled)
{
    problem p = random_problem(_i);
    configure("solver=sgd learning-rate=0.002 l2=%g batch-size=%d epochs=2 schedule=%s",
              between(0, 1) ? 0.3 : 0, _i % 5 < 3 ? 1 : _i % 5,
              between(0, 1) ? "linear" : "constant");
    const bendfit_model *blocked = fit_from(&p.data, p.model);
    OK(bendfit_set(context, "momentum", "1e-100"));
    const bendfit_model *one_by_one = fit_from(&p.data, p.model);
    ck_assert_double_lt(
        largest_gap(parameters_of(blocked), parameters_of(one_by_one), p.naive->count), 1e-13);
    double loss = bendfit_model_history(one_by_one).data[1];
    ck_assert_double_eq_tol(bendfit_model_history(blocked).data[1], loss, 1e-13 * loss);
    reference_free(p.naive);
}
END_TEST

START_TEST(two_four_and_eight_slices_match_the_reference)
{
    const int64_t units[] = {100, 600, 1100}, widths[] = {20, units[_i % 3], 1};
    bf_network network;
    bf_network_shape(&(bf_error){0}, &network, 20, NULL, &(bf_widths){1, {widths[1]}}, 1, 0);
    ck_assert_int_eq(bf_slice_count(&network, 100), 2 << _i % 3);
    problem p = make_problem(widths, 3, 450, "tanh");
    reference_training t = {_i >= 3, 0.0002, 0, _i >= 3 ? 0.01 : 0, 100, 2};
    configure("solver=%s learning-rate=0.0002 l2=%g batch-size=100 epochs=2 shuffle=off threads=3",
              t.adam ? "adam" : "sgd", t.l2);
    check_training(&p, &t);
    reference_free(p.naive);
}
END_TEST

START_TEST(gradients_match_central_differences)
{
    const int64_t shallow[] = {2, 3, 2}, deep[] = {2, 3, 3, 2}, single[] = {2, 3, 1};
    const int64_t *widths[] = {shallow, deep, single};
    problem p = make_problem(widths[_i / 6], _i / 6 == 1 ? 4 : 3, 9, ACTIVATIONS[_i % 6]);
    configure("l2=0.1");
    double *theta = p.naive->parameters, *gradient = numbers(p.naive->count), loss = 0, above = 0,
           below = 0;
    OK(bendfit_loss(context, p.model, &p.data, theta, &loss, gradient));
    for (int64_t i = 0; i < p.naive->count; i++) {
        theta[i] += 1e-6;
        OK(bendfit_loss(context, p.model, &p.data, theta, &above, NULL));
        theta[i] -= 2e-6;
        OK(bendfit_loss(context, p.model, &p.data, theta, &below, NULL));
        theta[i] += 1e-6;
        ck_assert_double_eq_tol(gradient[i], (above - below) / 2e-6, 1e-8);
    }
    reference_free(p.naive);
}
END_TEST

START_TEST(weights_count_as_copies_of_rows)
{
    bendfit_data weighted = {bendfit_rows((double[]){1, 2, 90}, 3, 1),
                             bendfit_rows((double[]){3, 7, -50}, 3, 1),
                             .weights = (double[]){2, 1, 0}};
    bendfit_data copied = {.x = bendfit_rows((double[]){1, 1, 2}, 3, 1),
                           .y = bendfit_rows((double[]){3, 3, 7}, 3, 1)};
    configure("solver=sgd hidden=3 epochs=4 batch-size=full scale=%s", _i ? "range" : "standard");
    const bendfit_model *a = fit(&weighted), *b = fit(&copied);
    for (int j = 0; j < 2; j++) {
        ck_assert_double_eq_tol(bendfit_model_column(a, j)->shift,
                                bendfit_model_column(b, j)->shift, 1e-14);
        ck_assert_double_eq_tol(bendfit_model_column(a, j)->scale,
                                bendfit_model_column(b, j)->scale, 1e-14);
    }
    double first[11], second[11];
    OK(bendfit_loss(context, a, &weighted, NULL, first, first + 1));
    OK(bendfit_loss(context, b, &copied, NULL, second, second + 1));
    ck_assert_double_lt(largest_gap(first, second, 11), 1e-14);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, predictions_and_gradients_match_the_reference, 0, 120);
    tcase_add_loop_test(tests, training_matches_the_reference, 0, 120);
    tcase_add_loop_test(tests, blocks_of_small_batches_match_the_reference, 0, 60);
    tcase_add_loop_test(tests, blocks_match_single_updates_when_shuffled, 0, 40);
    tcase_add_loop_test(tests, two_four_and_eight_slices_match_the_reference, 0, 6);
    tcase_add_loop_test(tests, gradients_match_central_differences, 0, 18);
    tcase_add_loop_test(tests, weights_count_as_copies_of_rows, 0, 2);
}
