/* bendfit demo: the bends experiment. 25 evenly spaced points on [-3, 3], y = sin(1.5 x) plus noise
 * of deviation 0.2; every fifth point is held out. Inputs are divided by 3, and nothing else is
 * scaled. 12,000 full-batch steps of plain gradient descent. */
#include "cli/commands.h"
#include "terminal/statistics.h"

enum { POINTS = 25, TEST = 5, TRAIN = POINTS - TEST, MOST_DRAWS = 100000 };

static int draws = 100;

typedef struct experiment {
    const char *name, *hidden, *activation, *rate; /* no activation: linear least squares */
    double divisor, published_train, published_test;
} experiment;

static const experiment EXPERIMENTS[] = {
    {"1 sigmoid", "1", "sigmoid", "0.3", 3, 0.370, 0.336},
    {"3 sigmoids", "3", "sigmoid", "0.3", 3, 0.026, 0.061},
    {"10 sigmoids", "10", "sigmoid", "0.3", 3, 0.027, 0.064},
    {"30 sigmoids", "30", "sigmoid", "0.3", 3, 0.024, 0.061},
    {"10, no activation", "10", "identity", "0.3", 3, NAN, 0.664},
    {"linear least squares", NULL, NULL, NULL, 3, NAN, 0.664},
    {"3 relu", "3", "relu", "0.3", 3, NAN, NAN},
    {"10 relu", "10", "relu", "0.3", 3, NAN, NAN},
    {"10 sigmoids, rate 3.0", "10", "sigmoid", "3", 3, NAN, NAN},
    {"10 sigmoids, unscaled", "10", "sigmoid", "0.3", 1, NAN, NAN},
};
enum { IDENTITY = 4, LINEAR = 5, PICTURED = 4 };

/* The training points, then the test points. */
typedef struct sample {
    double x[POINTS], y[POINTS];
} sample;

static sample draw_sample(int draw, double divisor)
{
    sample s;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)draw);
    for (int i = 0, train = 0, test = TRAIN; i < POINTS; i++) {
        int at = i % 5 == 2 ? test++ : train++;
        double x = -3 + 6.0 * i / (POINTS - 1), radius = sqrt(-2 * log(1 - g_rand_double(random)));
        s.x[at] = x / divisor;
        s.y[at] = sin(1.5 * x) + 0.2 * radius * cos(2 * G_PI * g_rand_double(random));
    }
    return s;
}

static bendfit_data part_of(const sample *s, int first, int count)
{
    static const char *const name[] = {"x / 3"};
    return (bendfit_data){bendfit_rows(s->x + first, count, 1),
                          bendfit_rows(s->y + first, count, 1), .input_names = name};
}

/* Null if training diverged. */
static bendfit_model *train(const experiment *e, const sample *s, int draw)
{
    g_autoptr(bendfit_context) context = new_context();
    const char *const network[][2] = {
        {"solver", "sgd"},          {"hidden", e->hidden}, {"activation", e->activation},
        {"learning-rate", e->rate}, {"epochs", "12000"},   {"batch-size", "full"}};
    for (size_t i = 0; e->activation && i < G_N_ELEMENTS(network); i++)
        check(context, bendfit_set(context, network[i][0], network[i][1]));
    check(context, bendfit_set(context, "model", e->activation ? "network" : "linear"));
    check(context, bendfit_set(context, "scale", "none"));
    check(context, bendfit_set_number(context, "seed", draw));
    bendfit_data data = part_of(s, 0, TRAIN);
    bendfit_model *model = NULL;
    bendfit_status status = bendfit_fit(context, &data, &model);
    if (status != BENDFIT_ERROR_DIVERGED)
        check(context, status);
    return model;
}

enum { TRAIN_MSE, TEST_MSE, DEAD_UNITS, PARAMETERS, GAP_TO_LINEAR, MEASURES };

static double gap_to_linear(bendfit_context *context, const bendfit_model *model, const sample *s,
                            int draw)
{
    g_autoptr(bendfit_model) linear = train(&EXPERIMENTS[LINEAR], s, draw);
    sample line = *s;
    check(context, bendfit_predict(context, linear, bendfit_rows(s->x, POINTS, 1),
                                   bendfit_into(line.y, POINTS, 1)));
    bendfit_data data = part_of(&line, 0, POINTS);
    bendfit_errors errors;
    check(context, bendfit_evaluate(context, model, &data, &errors, NULL));
    return errors.worst_absolute;
}

/* Writes each measure `draws` apart; infinities if training diverged. */
static void measure(const experiment *e, int draw, double *out)
{
    sample s = draw_sample(draw, e->divisor);
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = train(e, &s, draw);
    double values[MEASURES] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    if (model) {
        bendfit_data trained = part_of(&s, 0, TRAIN), tested = part_of(&s, TRAIN, TEST);
        bendfit_errors errors;
        check(context, bendfit_evaluate(context, model, &tested, &errors, NULL));
        check(context, bendfit_diagnose(context, model, &trained));
        values[TRAIN_MSE] = bendfit_report_number(model, "train_mse");
        values[TEST_MSE] = errors.mse;
        values[DEAD_UNITS] = fmin(bendfit_report_number(model, "dead_units"), INFINITY);
        values[PARAMETERS] = (double)bendfit_model_shape(model).parameters;
        values[GAP_TO_LINEAR] =
            e == &EXPERIMENTS[IDENTITY] ? gap_to_linear(context, model, &s, draw) : 0;
    }
    for (int64_t m = 0; m < MEASURES; m++)
        out[m * draws] = values[m];
}

static void run_experiment(const experiment *e, json_t *result)
{
    g_autofree double *values = g_new(double, (size_t)MEASURES *draws);
    int diverged = 0;
    for (int draw = 0; draw < draws; draw++) {
        measure(e, draw + 1, values + draw);
        diverged += isinf(values[draw]) != 0;
    }
    double *of[MEASURES];
    for (int64_t m = 0; m < MEASURES; m++)
        of[m] = values + m * draws;
    json_t *row = add_row(json_object_get(result, "medians"));
    put_text(row, "case", e->name);
    put_number(row, "parameters", quantile(of[PARAMETERS], draws, 0));
    put_number(row, "train_mse", quantile(of[TRAIN_MSE], draws, 0.5));
    put_number(row, "test_mse", quantile(of[TEST_MSE], draws, 0.5));
    put_number(row, "test_25%", quantile(of[TEST_MSE], draws, 0.25));
    put_number(row, "test_75%", quantile(of[TEST_MSE], draws, 0.75));
    put_number(row, "published_train", e->published_train);
    put_number(row, "published_test", e->published_test);
    put_number(row, "dead_units", quantile(of[DEAD_UNITS], draws, 0.5));
    put_number(row, "diverged", diverged);
    if (e == &EXPERIMENTS[IDENTITY])
        put_number(result, "largest_gap_between_no_activation_and_least_squares",
                   quantile(of[GAP_TO_LINEAR], draws, 1));
}

static void draw_first_sample(const char *path)
{
    figure *f = figure_new();
    g_autoptr(bendfit_context) context = new_context();
    for (const experiment *e = EXPERIMENTS; e < EXPERIMENTS + PICTURED; e++) {
        sample s = draw_sample(1, e->divisor);
        bendfit_data data = part_of(&s, 0, TRAIN);
        g_autoptr(bendfit_model) model = train(e, &s, 1);
        if (model)
            draw_curve(f, e->name, context, model, &data);
    }
    figure_save(f, path);
}

static void run(const arguments *args)
{
    if (draws < 1 || draws > MOST_DRAWS)
        die(EXIT_USAGE, "--draws takes a number from 1 to %d", MOST_DRAWS);
    g_autoptr(json_t) result = json_pack(
        "{ss si s[]}", "data", "y = sin(1.5x) + noise of variance 0.04; 20 points train and 5 test",
        "draws", draws, "medians");
    int count = G_N_ELEMENTS(EXPERIMENTS);
    for (int i = 0; i < count; i++) {
        progress_show("demo", (double)i / count, NAN);
        run_experiment(&EXPERIMENTS[i], result);
    }
    print_result(args, result, "medians");
    if (args->plot)
        draw_first_sample(args->plot);
}

static const GOptionEntry flags[] = {
    COUNT_FLAG("draws", &draws, "draws of the noise and the starting weights (default: 100)"), {0}};

const command demo_command = {"demo",
                              "",
                              "Run the bends experiment: how many units does a wave need?\n"
                              "--plot bends.svg",
                              flags,
                              run,
                              JSON_FLAG | CSV_FLAG | PLOT_FLAG};
