/* Models of classes, and Huber's loss. */
#include "support.h"

enum { ROWS = 240, CLASSES = 3 };

/* Labels -1, 4 and 9, drawn with probabilities that bend in the two inputs. */
static bendfit_data labelled(int64_t rows)
{
    double *x = numbers(2 * rows), *y = numbers(rows);
    for (int64_t i = 0; i < rows; i++) {
        double a = x[2 * i] = uniform(1, 3), b = x[2 * i + 1] = uniform(-1, 1);
        double score = 4 * (a - 2) * b + 0.3 * normal();
        y[i] = score < -0.5 ? -1 : score < 0.5 ? 4 : 9;
    }
    return (bendfit_data){.x = bendfit_rows(x, rows, 2), .y = bendfit_rows(y, rows, 1)};
}

static bendfit_class_errors errors_of(const bendfit_model *model, const bendfit_data *data)
{
    bendfit_class_errors errors;
    OK(bendfit_evaluate_classes(context, model, data, &errors));
    return errors;
}

static const char *const SOLVERS[] = {"sgd epochs=600 learning-rate=0.2",
                                      "adam epochs=300 learning-rate=0.03", "lbfgs l2=1e-3", "lm"};

START_TEST(every_solver_learns_classes_that_no_plane_divides)
{
    bendfit_data data = labelled(ROWS), fresh = labelled(1000);
    configure("loss=cross-entropy hidden=8 solver=%s precision=%s", SOLVERS[_i / 2],
              _i % 2 ? "single" : "double");
    const bendfit_model *model = through_text(fit(&data));
    ck_assert_str_eq(bendfit_model_classified(model), "y");
    ck_assert_str_eq(bendfit_model_class(model, 0), "-1");
    ck_assert_str_eq(bendfit_model_class(model, 2), "9");
    ck_assert_ptr_null(bendfit_model_class(model, CLASSES));
    ck_assert_double_eq_tol(bendfit_report_number(model, "train_log_loss"),
                            errors_of(model, &data).log_loss, 1e-12);
    ck_assert_double_lt(errors_of(model, &fresh).log_loss, 0.5); /* a guess has ln 3 */
}
END_TEST

START_TEST(the_gradient_is_that_of_differences)
{
    enum { PARAMETERS = 3 * 4 + 5 * CLASSES };
    bendfit_data data = _i ? positive_table(50, 2, CLASSES) : labelled(50);
    double *places = numbers(50), *weights = numbers(50), *theta = random_numbers(PARAMETERS, 1);
    for (int i = 0; i < 50; i++) {
        places[i] = i % CLASSES;
        weights[i] = uniform(0, 2);
    }
    data.y = _i ? data.y : bendfit_rows(places, 50, 1);
    data.weights = weights;
    configure("hidden=4 loss=%s", _i ? "huber" : "cross-entropy");
    bendfit_model *model = NULL;
    OK(bendfit_model_new(context, 2, CLASSES, theta, &model));
    double loss = 0, gradient[PARAMETERS], sum = 0, total = 0;
    OK(bendfit_loss(context, keep(model), &data, NULL, &loss, gradient));
    const double *f = predict(model, data.x);
    for (int i = 0; i < 50; total += weights[i++])
        for (int k = 0; k < CLASSES; k++) {
            double size = _i ? fabs(f[CLASSES * i + k] - data.y.data[CLASSES * i + k]) : 0;
            double huber = size < 0.1 ? size * size : 0.2 * size - 0.01;
            sum +=
                weights[i] * (_i ? huber / CLASSES : -log(f[CLASSES * i + k]) * (k == i % CLASSES));
        }
    ck_assert_double_eq_tol(loss, sum / total, 1e-12);
    for (int p = 0; p < PARAMETERS; p++) {
        double ends[2], own = theta[p];
        for (int side = 0; side < 2; side++) {
            theta[p] = own + (side ? 1e-6 : -1e-6);
            OK(bendfit_loss(context, model, &data, theta, &ends[side], NULL));
        }
        theta[p] = own;
        ck_assert_double_eq_tol(gradient[p], (ends[1] - ends[0]) / 2e-6, 1e-7);
    }
}
END_TEST

/* With linear units the problem has one least loss, which lm reaches only by the right curvature.
 */
START_TEST(lm_reaches_the_linear_models_loss_in_few_steps)
{
    bendfit_data data = labelled(ROWS);
    const char *loss = _i ? "huber" : "cross-entropy", *key = _i ? "train_mse" : "train_log_loss";
    configure("loss=%s model=linear l2=0", loss);
    double least = bendfit_report_number(fit(&data), key);
    configure("loss=%s solver=lm hidden=2 activation=identity l2=0 epochs=%d", loss, _i ? 300 : 12);
    ck_assert_double_eq_tol(bendfit_report_number(fit(&data), key), least,
                            (_i ? 1e-4 : 1e-8) * least);
}
END_TEST

START_TEST(derivatives_are_those_of_the_probabilities)
{
    const char *const models[] = {"solver=lbfgs hidden=4x3 epochs=20 members=2 log=x1",
                                  "model=linear basis=poly:3"};
    bendfit_data data = labelled(ROWS);
    configure("loss=cross-entropy %s", models[_i]);
    const bendfit_model *model = fit(&data);
    double x[] = {1.8, 0.3}, p[CLASSES], jacobian[CLASSES * 2], hessian[CLASSES * 4];
    OK(bendfit_jacobian(context, model, bendfit_rows(x, 1, 2), bendfit_into(p, 1, CLASSES),
                        bendfit_into(jacobian, 1, CLASSES * 2L)));
    OK(bendfit_hessian(context, model, x, hessian));
    ck_assert_double_eq_tol(p[0] + p[1] + p[2], 1, 1e-15);
    for (int j = 0; j < 2; j++) {
        double ends[2][CLASSES], slopes[2][CLASSES * 2];
        for (int side = 0; side < 2; side++) {
            double moved[] = {x[0], x[1]};
            moved[j] += side ? 1e-6 : -1e-6;
            OK(bendfit_predict_row(context, model, moved, ends[side], slopes[side], NULL));
        }
        for (int k = 0; k < CLASSES; k++)
            ck_assert_double_eq_tol(jacobian[2 * k + j], (ends[1][k] - ends[0][k]) / 2e-6, 1e-7);
        for (int at = 0; at < CLASSES * 2; at++)
            ck_assert_double_eq_tol(hessian[2 * at + j], (slopes[1][at] - slopes[0][at]) / 2e-6,
                                    1e-6);
    }
}
END_TEST

/* A heavy penalty leaves the majority's guess, whose accuracy is that class's share of the rows. */
START_TEST(held_out_rows_have_each_class_in_proportion)
{
    bendfit_data data = labelled(200);
    double *y = numbers(200);
    for (int i = 0; i < 200; i++)
        y[i] = i < 20;
    data.y.data = y;
    configure("loss=cross-entropy model=linear l2=1e3 validation=0.25 seed=%d", _i);
    ck_assert_double_eq_tol(bendfit_report_number(fit(&data), "validation_accuracy"), 0.9, 1e-12);
}
END_TEST

START_TEST(a_class_of_one_row_is_kept_by_every_way_of_fitting)
{
    bendfit_data data = labelled(60);
    ((double *)data.y.data)[7] = 20;
    configure("loss=cross-entropy effort=0.1");
    const bendfit_model *model = fit(&data);
    ck_assert_double_eq(bendfit_report_number(model, "classes"), 4);
    ck_assert_double_eq(bendfit_report_number(model, "rows"), 60);
    configure("loss=cross-entropy model=linear");
    bendfit_score score;
    OK(bendfit_cross_validate(context, &data, 5, &score));
    ck_assert_double_lt(score.held_out_mse, 2);
}
END_TEST

START_TEST(classes_are_matched_by_name_and_survive_resuming)
{
    bendfit_data data = labelled(90), turned = data;
    double *places = numbers(90), *others = numbers(90);
    for (int i = 0; i < 90; i++)
        others[i] = 2 - (places[i] = (data.y.data[i] + 1) / 5);
    data.y.data = places;
    turned.y.data = others;
    data.class_names = (const char *[]){"low", "middle", "high", NULL};
    turned.class_names = (const char *[]){"high", "middle", "low", NULL};
    configure("loss=cross-entropy solver=adam hidden=4 epochs=10");
    const bendfit_model *whole = fit(&data);
    ck_assert_double_eq(errors_of(whole, &data).log_loss, errors_of(whole, &turned).log_loss);
    configure("loss=cross-entropy solver=adam hidden=4 epochs=5");
    const bendfit_model *half = through_text(fit(&data));
    configure("epochs=5");
    ck_assert(same_parameters(whole, fit_from(&turned, half)));
}
END_TEST

START_TEST(hubers_loss_shrugs_off_outliers)
{
    const char *const ways[] = {"model=linear basis=poly:7", "solver=lm hidden=5", "effort=0.1"};
    bendfit_data data = sample(300, 1, wave, 0.02), exact = sample(300, 1, wave, 0);
    for (int i = 0; i < 300; i += 10)
        ((double *)data.y.data)[i] += uniform(2, 5);
    configure("%s", ways[_i]);
    double plain = rmse(fit(&data), &exact);
    configure("%s loss=huber", ways[_i]);
    const bendfit_model *model = through_text(fit(&data));
    ck_assert_double_lt(rmse(model, &exact), plain / 4);
    ck_assert_double_eq_tol(sqrt(bendfit_report_number(model, "train_mse")), rmse(model, &data),
                            1e-9);
}
END_TEST

START_TEST(what_has_no_meaning_for_classes_is_refused)
{
    bendfit_data data = labelled(300), wrong = data;
    bendfit_model *none = NULL;
    configure("loss=cross-entropy model=kernel");
    FAILS(bendfit_fit(context, &data, &none), BENDFIT_ERROR_OPTION, "\"kernel\" needs loss");
    configure("loss=huber max-error=0.1");
    FAILS(bendfit_fit(context, &data, &none), BENDFIT_ERROR_OPTION, "\"max-error\" needs loss");
    configure("loss=cross-entropy solver=lbfgs epochs=2");
    FAILS(bendfit_fit_with_derivatives(context, &data, &(bendfit_derivatives){.values = data.x},
                                       NULL, &none),
          BENDFIT_ERROR_OPTION, "derivatives need loss");
    const bendfit_model *model = fit(&data);
    bendfit_buffer p = bendfit_into(numbers(900), 300, CLASSES);
    FAILS(bendfit_interval(context, model, data.x, 0.9, p, p, p), BENDFIT_ERROR_ARGUMENT,
          "no intervals");
    FAILS(bendfit_evaluate(context, model, &data, &(bendfit_errors){0}, NULL),
          BENDFIT_ERROR_ARGUMENT, "classes");
    double *y = numbers(300);
    wrong.y.data = y;
    FAILS(bendfit_fit(context, &wrong, &none), BENDFIT_ERROR_DATA, "only one class");
    FAILS(bendfit_fit_from(context, &wrong, model, &none), BENDFIT_ERROR_DATA,
          "row 1: the label 0");
    y[4] = 0.5;
    FAILS(bendfit_fit(context, &wrong, &none), BENDFIT_ERROR_DATA, "row 5: 0.5");
    for (int i = 0; i < 300; i++)
        y[i] = i;
    FAILS(bendfit_fit(context, &wrong, &none), BENDFIT_ERROR_DATA, "limit of 256");
    configure("loss=squared");
    FAILS(bendfit_fit_from(context, &data, model, &none), BENDFIT_ERROR_OPTION, "cannot go on");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_solver_learns_classes_that_no_plane_divides, 0,
                        2 * COUNT(SOLVERS));
    tcase_add_loop_test(tests, the_gradient_is_that_of_differences, 0, 2);
    tcase_add_loop_test(tests, lm_reaches_the_linear_models_loss_in_few_steps, 0, 2);
    tcase_add_loop_test(tests, derivatives_are_those_of_the_probabilities, 0, 2);
    tcase_add_loop_test(tests, held_out_rows_have_each_class_in_proportion, 0, 5);
    tcase_add_test(tests, a_class_of_one_row_is_kept_by_every_way_of_fitting);
    tcase_add_test(tests, classes_are_matched_by_name_and_survive_resuming);
    tcase_add_loop_test(tests, hubers_loss_shrugs_off_outliers, 0, 3);
    tcase_add_test(tests, what_has_no_meaning_for_classes_is_refused);
}
