/* The timings. Both sides are first checked against each other, then warmed up while the length of
 * a run is found, then run in turn. Figures are medians, and the spread is the range between the
 * quartiles over the median. */
#include "bench.h"
#include "terminal/statistics.h"

/* The check takes a few batches and a short one, and more than a block of one-row batches. */
enum { REPEATS = 7, CHECKED_ROWS = 600, BLOCK_ROWS = 17 };

/* Does `amount` of some work, and returns the seconds for one row. */
typedef double timer(const workload *w, int64_t amount);

typedef struct side {
    timer *run;
    int64_t rows; /* in one unit of the amount */
    int64_t amount;
    double median, spread;
} side;

static void time_sides(const workload *w, double seconds, side *sides, int count)
{
    double each = seconds / ((REPEATS + 2) * count), times[4][REPEATS];
    for (side *s = sides; s < sides + count; s++) {
        double unit = 0;
        for (s->amount = 1;
             (unit = s->run(w, s->amount) * (double)s->rows) * (double)s->amount < each / 8 &&
             s->amount < 1 << 28;)
            s->amount *= 4;
        s->amount = (int64_t)CLAMP(each / fmax(unit, 1e-9), 1, 1e9);
    }
    for (int repeat = 0; repeat < REPEATS; repeat++)
        for (int i = 0; i < count; i++)
            times[i][repeat] = sides[i].run(w, sides[i].amount);
    for (int i = 0; i < count; i++) {
        sides[i].median = quantile(times[i], REPEATS, 0.5);
        sides[i].spread = (quantile(times[i], REPEATS, 0.75) - quantile(times[i], REPEATS, 0.25)) /
                          sides[i].median;
    }
}

static bool is_stochastic(const workload *w)
{
    return strcmp(w->solver, "sgd") == 0 || strcmp(w->solver, "adam") == 0;
}

/* Small enough to be stable at any width. */
static double rate_of(const workload *w)
{
    return 0.05 / (double)(w->naive->widths[w->naive->layers - 1] + 10);
}

static void set_training(const workload *w, double rate, bool shuffled)
{
    if (!is_stochastic(w))
        return;
    check(w->context, bendfit_set_number(w->context, "learning-rate", rate));
    check(w->context, bendfit_set_number(w->context, "batch-size", (double)w->batch));
    check(w->context, bendfit_set(w->context, "shuffle", shuffled ? "on" : "off"));
}

static bendfit_model *train(const workload *w, int64_t rows, int64_t epochs, double *seconds)
{
    bendfit_data data = w->data;
    data.x.rows = data.y.rows = rows;
    check(w->context, bendfit_set_number(w->context, "epochs", (double)epochs));
    bendfit_model *model = NULL;
    double started = seconds_now();
    check(w->context, bendfit_fit_from(w->context, &data, w->start, &model));
    *seconds = seconds_now() - started;
    return model;
}

static double time_set_up(const workload *w)
{
    double seconds = 0;
    bendfit_model_free(train(w, w->plain.rows, 0, &seconds));
    return seconds;
}

/* A fit of no epochs copies the data and scores the result, and that time is taken off. There are
 * at least a few epochs, so that its noise matters little. */
static double time_training(const workload *w, int64_t epochs)
{
    double seconds = 0, set_up = time_set_up(w);
    g_autoptr(bendfit_model) model = train(w, w->plain.rows, MAX(epochs, 4), &seconds);
    return fmax(seconds - set_up, seconds / 4) /
           (bendfit_report_number(model, "epochs") * (double)w->plain.rows);
}

/* A part of the table will do, since its time is the same for every row. */
static double time_naive_training(const workload *w, int64_t rows)
{
    reference_data data = w->plain;
    data.rows = MIN(data.rows, rows < w->batch ? MAX(rows, 16) : rows / w->batch * w->batch);
    reference_training training = {strcmp(w->solver, "adam") == 0, rate_of(w), 0, 0, w->batch,
                                   MAX(1, rows / data.rows)};
    workload_reset(w);
    double started = seconds_now();
    reference_train(w->naive, &data, &training);
    return (seconds_now() - started) / (double)(data.rows * training.epochs);
}

static void require_same(const double *ours, const double *naive, int64_t count, double tolerance,
                         const char *what)
{
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(ours[i] - naive[i]) <= tolerance))
            die(EXIT_DATA,
                "bendfit and the naive reference disagree: %s %" G_GINT64_FORMAT
                " is %.17g and %.17g",
                what, i, ours[i], naive[i]);
}

static void check_same_weights(const workload *w)
{
    reference_data data = w->plain;
    data.rows = MIN(data.rows, MIN(3 * w->batch + BLOCK_ROWS, CHECKED_ROWS));
    bool adam = strcmp(w->solver, "adam") == 0;
    workload_reset(w);
    reference_train(w->naive, &data, &(reference_training){adam, rate_of(w), 0, 0, w->batch, 2});
    set_training(w, rate_of(w), false);
    double seconds = 0;
    g_autoptr(bendfit_model) model = train(w, data.rows, 2, &seconds);
    g_autofree double *ours = g_new(double, w->naive->count);
    check(w->context, bendfit_get_parameters(w->context, model, ours, w->naive->count));
    /* Adam magnifies the rounding of a gradient near 0. */
    double tolerance = w->single ? (adam ? 1e-5 : 1e-6) : (adam ? 1e-9 : 1e-13);
    require_same(ours, w->naive->parameters, w->naive->count, tolerance, "weight");
}

static void put_speeds(json_t *row, const side *ours, const side *naive, double flops, double peak)
{
    put_number(row, "rows/s", round(1 / ours->median));
    put_number(row, "spread_%", round(100 * ours->spread));
    put_number(row, "naive_rows/s", naive ? round(1 / naive->median) : NAN);
    put_number(row, "ratio", naive ? naive->median / ours->median : NAN);
    put_number(row, "GFLOP/s", 1e-9 * flops / ours->median);
    put_number(row, "peak_%", round(100 * flops / ours->median / peak));
}

void measure_training(const workload *w, budget b, json_t *row)
{
    bool stochastic = is_stochastic(w);
    if (stochastic)
        check_same_weights(w);
    set_training(w, rate_of(w), w->shuffled);
    side sides[] = {{.run = time_training, .rows = w->plain.rows},
                    {.run = time_naive_training, .rows = 1}};
    time_sides(w, b.seconds, sides, stochastic ? 2 : 1);
    put_number(row, "epoch_ms", 1e3 * sides[0].median * (double)w->plain.rows);
    put_number(row, "set-up_ms", 1e3 * time_set_up(w));
    put_speeds(row, sides, stochastic ? &sides[1] : NULL,
               stochastic ? workload_flops(w, true) : NAN, b.peak);
}

void measure_learning(const workload *w, budget b, json_t *row)
{
    static const double rates[] = {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1};
    if (!is_stochastic(w))
        die(EXIT_USAGE, "only sgd and adam take batches");
    double updates = ceil((double)w->plain.rows / (double)w->batch), least = INFINITY, best = NAN;
    put_number(row, "updates/epoch", updates);
    put_number(row, "updates/s",
               round(1e3 * updates / json_number_value(json_object_get(row, "epoch_ms"))));
    check(w->context, bendfit_set(w->context, "epochs", "1e12"));
    check(w->context, bendfit_set_number(w->context, "time-limit", b.seconds / 10));
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        g_autoptr(bendfit_model) model = NULL;
        set_training(w, rates[i], true);
        bendfit_status status = bendfit_fit_from(w->context, &w->data, w->start, &model);
        if (status != BENDFIT_ERROR_DIVERGED)
            check(w->context, status);
        if (bendfit_report_number(model, "train_mse") < least) {
            least = bendfit_report_number(model, "train_mse");
            best = rates[i];
        }
    }
    put_number(row, "best_rate", best);
    put_number(row, "loss", least);
}

static double time_batch(const workload *w, int64_t calls)
{
    int64_t rows = w->plain.rows, outputs = w->data.y.columns;
    double *y = (double *)w->plain.y, started = seconds_now(); /* the targets are not needed here */
    for (int64_t i = 0; i < calls; i++)
        check(w->context,
              bendfit_predict(w->context, w->start, w->data.x, bendfit_into(y, rows, outputs)));
    return (seconds_now() - started) / (double)(calls * rows);
}

/* One call for each row, on rows that stay in cache. */
static double time_rows(const workload *w, int64_t calls, bool naive)
{
    int64_t inputs = w->data.x.columns, rows = MIN(w->plain.rows, 256), row = 0;
    double *y = (double *)w->plain.y, started = seconds_now();
    for (int64_t i = 0; i < calls; i++) {
        if (naive)
            *y = *reference_predict(w->naive, w->plain.x + row * inputs);
        else
            bendfit_predict_row(w->context, w->start, w->plain.x + row * inputs, y, NULL, NULL);
        row = row + 1 < rows ? row + 1 : 0;
    }
    return (seconds_now() - started) / (double)calls;
}

static double time_row(const workload *w, int64_t calls)
{
    return time_rows(w, calls, false);
}

static double time_naive_row(const workload *w, int64_t calls)
{
    return time_rows(w, calls, true);
}

void measure_prediction(const workload *w, budget b, json_t *row)
{
    int64_t outputs = w->data.y.columns;
    time_batch(w, 1);
    for (int64_t i = 0; i < MIN(w->plain.rows, CHECKED_ROWS); i++)
        require_same(w->plain.y + i * outputs,
                     reference_predict(w->naive, w->plain.x + i * w->data.x.columns), outputs,
                     1e-12, "output");
    side sides[] = {{.run = time_batch, .rows = w->plain.rows},
                    {.run = time_naive_row, .rows = 1},
                    {.run = time_row, .rows = 1}};
    time_sides(w, b.seconds, sides, 3);
    put_number(row, "one_row_ns", 1e9 * sides[2].median);
    put_number(row, "naive_ns", 1e9 * sides[1].median);
    put_speeds(row, sides, &sides[1], workload_flops(w, false), b.peak);
}
