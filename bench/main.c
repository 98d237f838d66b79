/* The commands of bendfit-bench: each is a list of cases, what to measure on them, and charts. */
#include "bench.h"
#include "table/dataset.h"

enum { MOST_CASES = 10000 };

static const char *const KEYS[SETTINGS] = {"rows",       "inputs",     "outputs", "hidden",
                                           "batch_size", "activation", "solver",  "precision",
                                           "threads",    "shuffle",    "layout"};

static char *lists[SETTINGS], *data_path, *instructions, *shape_names, **targets;
static double seconds = 0.8;

typedef struct shape {
    const char *name;
    const char *lists[SETTINGS]; /* the defaults */
} shape;

typedef struct study {
    const shape *shapes; /* they end with an empty one */
    setting swept;       /* SETTINGS if the shapes are */
    void (*measure)(const workload *w, budget b, json_t *row);
    chart charts[3];
} study;

typedef struct session {
    const study *study;
    const bendfit_data *user;
    char *defaults[SETTINGS];
    double peak;
    json_t *rows;
    int done, total;
} session;

/* The user's list, else the table's own size, else the shape's, else the usual one. */
static char **values_of(const session *s, const shape *sh, setting which)
{
    static const char *const usual[SETTINGS] = {
        [OUTPUTS] = "1",        [BATCH] = "full",  [ACTIVATION] = "sigmoid", [SOLVER] = "sgd",
        [PRECISION] = "double", [SHUFFLE] = "off", [LAYOUT] = "rows"};
    const char *const choices[] = {lists[which], s->defaults[which], sh->lists[which],
                                   usual[which]};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(choices) && !(choices[i] && *choices[i]))
        i++;
    return g_strsplit(choices[i], ",", -1);
}

static bool same_but_for(setting skipped, const json_t *a, const json_t *b)
{
    for (int i = 0; i < SETTINGS; i++)
        if (i != (int)skipped &&
            !json_equal(json_object_get(a, KEYS[i]), json_object_get(b, KEYS[i])))
            return false;
    return true;
}

static void run_case(session *s, const shape *sh, const bench_case *c)
{
    progress_show("measuring", (double)s->done++ / s->total, NAN);
    g_auto(workload) w = workload_new(c, s->user, instructions);
    g_autoptr(json_t) row = json_object();
    put_text(row, "shape", sh->name);
    for (int i = 0; i < SETTINGS; i++) {
        if (c->values[i][strspn(c->values[i], "0123456789")] == '\0')
            put_number(row, KEYS[i], g_ascii_strtod(c->values[i], NULL));
        else
            put_text(row, KEYS[i], c->values[i]);
    }
    put_number(row, KEYS[BATCH], (double)w.batch);
    /* Batches beyond the rows are all one case. */
    for (size_t i = 0; !sh->name && i < json_array_size(s->rows); i++)
        if (same_but_for(SETTINGS, row, json_array_get(s->rows, i)))
            return;
    json_array_append(s->rows, row);
    double peak = s->peak * bendfit_get_platform(w.context).threads * (w.single ? 2 : 1);
    s->study->measure(&w, (budget){seconds, peak}, row);
}

/* Returns how many cases the shape has, and runs them if asked. */
static int visit(session *s, const shape *sh, bool run)
{
    g_auto(GStrv) wanted = shape_names ? g_strsplit(shape_names, ",", -1) : NULL;
    if (wanted && sh->name && !g_strv_contains((const char *const *)wanted, sh->name))
        return 0;
    char **values[SETTINGS];
    double count = 1;
    for (int i = 0; i < SETTINGS; i++)
        count *= g_strv_length(values[i] = values_of(s, sh, (setting)i));
    if (count > MOST_CASES)
        die(EXIT_USAGE, "the lists make more than the limit of %d cases", MOST_CASES);
    for (int n = 0; run && n < count; n++) {
        bench_case c;
        for (int i = SETTINGS - 1, rest = n; i >= 0; rest /= (int)g_strv_length(values[i--]))
            c.values[i] = values[i][rest % (int)g_strv_length(values[i])];
        run_case(s, sh, &c);
    }
    for (int i = 0; i < SETTINGS; i++)
        g_strfreev(values[i]);
    return (int)count;
}

static bool varies(const json_t *rows, const char *key)
{
    for (size_t i = 1; i < json_array_size(rows); i++)
        if (!json_equal(json_object_get(json_array_get(rows, i), key),
                        json_object_get(json_array_get(rows, 0), key)))
            return true;
    return false;
}

/* The slope of log time against log width, for the first row's other settings. Narrow networks
 * cost the same as one vector of units, so only widths from a 32nd of the greatest count. */
static void add_exponent(json_t *result, const json_t *rows)
{
    double widest = 0, n = 0, x = 0, y = 0, xx = 0, xy = 0, from = INFINITY;
    for (size_t i = 0; i < json_array_size(rows); i++)
        widest =
            fmax(widest, json_number_value(json_object_get(json_array_get(rows, i), "hidden")));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double width = json_number_value(json_object_get(row, "hidden"));
        if (width < fmax(1, widest / 32) || !same_but_for(HIDDEN, row, json_array_get(rows, 0)))
            continue;
        double log_time = log(json_number_value(json_object_get(row, "epoch_ms")));
        from = fmin(from, width);
        n++;
        x += log(width);
        y += log_time;
        xx += log(width) * log(width);
        xy += log(width) * log_time;
    }
    put_number(result, "exponent_of_width", n > 1 ? (n * xy - x * y) / (n * xx - x * x) : NAN);
    put_number(result, "fitted_from_width", from);
}

static void present(const arguments *args, const session *s, json_t *result)
{
    const char *others[SETTINGS + 1] = {NULL}, **next = others;
    setting swept = s->study->swept;
    for (int i = 0; i < SETTINGS; i++)
        if (i != (int)swept && varies(s->rows, KEYS[i]) &&
            (swept != SETTINGS || (lists[i] && strchr(lists[i], ','))))
            *next++ = KEYS[i];
    if (args->plot)
        draw_charts(args->plot, s->rows, swept == SETTINGS ? "shape" : KEYS[swept], others,
                    s->study->charts);
    if (swept == HIDDEN && s->study->measure != measure_prediction)
        add_exponent(result, s->rows);
    if (s->study->swept == BATCH)
        put_number(result, "loss_after_seconds", seconds / 10);
    /* For people, a setting that never changes stands once, above the table. */
    for (int i = 0; i < SETTINGS && !args->json && !args->csv; i++) {
        if (varies(s->rows, KEYS[i]))
            continue;
        json_object_set(result, KEYS[i], json_object_get(json_array_get(s->rows, 0), KEYS[i]));
        for (size_t row = 0; row < json_array_size(s->rows); row++)
            json_object_del(json_array_get(s->rows, row), KEYS[i]);
    }
    json_object_set(result, "cases", s->rows);
    print_result(args, result, "cases");
}

static dataset *read_table(const arguments *args)
{
    if (lists[INPUTS] || lists[OUTPUTS])
        die(EXIT_USAGE, "a table has its own inputs and outputs");
    table *t = table_open(data_path, &args->table, &fatal);
    g_autoptr(plan) columns = plan_choose(&t->dialect, &(column_flags){.targets = targets}, &fatal);
    dataset *set = dataset_load(t, columns, &fatal);
    dataset_announce(set);
    return set;
}

static void run_study(const arguments *args, const study *st)
{
    if (!(seconds > 0))
        die(EXIT_USAGE, "--seconds takes a number above 0");
    data_path = args->operands ? args->operands[0] : NULL;
    g_autoptr(dataset) set = data_path ? read_table(args) : NULL;
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_set(context, "instructions", instructions));
    bendfit_platform platform = bendfit_get_platform(context);
    g_autoptr(json_t) rows = json_array();
    session s = {st, set ? &set->data : NULL, .peak = measure_peak(platform.instructions),
                 .rows = rows};
    s.defaults[THREADS] = g_strdup_printf("%d", platform.threads);
    for (int i = ROWS; set && i <= OUTPUTS; i++)
        s.defaults[i] = g_strdup_printf("%" G_GINT64_FORMAT, i == ROWS     ? set->data.x.rows
                                                             : i == INPUTS ? set->data.x.columns
                                                                           : set->data.y.columns);
    for (const shape *sh = st->shapes; sh->lists[ROWS]; sh++)
        s.total += visit(&s, sh, false);
    if (s.total == 0)
        die(EXIT_USAGE,
            "--shapes names none of tiny, online, b10, b100, mid, full, wide, fat and deep");
    for (const shape *sh = st->shapes; sh->lists[ROWS]; sh++)
        visit(&s, sh, true);
    g_autoptr(json_t) result = describe_machine(&platform, s.peak);
    present(args, &s, result);
    for (int i = 0; i < SETTINGS; i++)
        g_free(s.defaults[i]);
}

static void measure_width(const workload *w, budget b, json_t *row)
{
    measure_training(w, b, row);
    put_number(row, "peak_MB", round(peak_memory_bytes() / 1e6));
}

static void measure_batch(const workload *w, budget b, json_t *row)
{
    measure_training(w, b, row);
    measure_learning(w, b, row);
}

#define SHAPE(name, rows, inputs, hidden, batch)                                 \
    {                                                                            \
        name,                                                                    \
        {                                                                        \
            [ROWS] = rows, [INPUTS] = inputs, [HIDDEN] = hidden, [BATCH] = batch \
        }                                                                        \
    }
#define THROUGHPUT                                                       \
    {                                                                    \
        "Training throughput", "rows a second", "rows/s", "naive_rows/s" \
    }

static void run_width(const arguments *args)
{
    static const shape shapes[] = {
        SHAPE(NULL, "10240", "8", "1,2,4,8,16,32,64,128,256,512,1024,2048,4096", "256"), {0}};
    run_study(args,
              &(study){shapes,
                       HIDDEN,
                       measure_width,
                       {THROUGHPUT, {"Time for one epoch", "milliseconds", "epoch_ms", NULL}}});
}

static void run_batch(const arguments *args)
{
    static const shape shapes[] = {
        SHAPE(NULL, "10240", "8", "64", "1,2,4,8,16,32,64,128,256,512,1024,2048,full"), {0}};
    run_study(args, &(study){shapes,
                             BATCH,
                             measure_batch,
                             {THROUGHPUT,
                              {"Loss after a fixed time, at the best rate", "mean square error",
                               "loss", NULL}}});
}

static void run_predict(const arguments *args)
{
    static const shape shapes[] = {SHAPE(NULL, "100000", "8", "10,50,200,1000", NULL), {0}};
    run_study(args, &(study){shapes,
                             HIDDEN,
                             measure_prediction,
                             {{"Many rows in one call", "rows a second", "rows/s", "naive_rows/s"},
                              {"One row", "nanoseconds", "one_row_ns", "naive_ns"}}});
}

static void run_all(const arguments *args)
{
    static const shape shapes[] = {SHAPE("tiny", "20", "1", "10", "full"),
                                   SHAPE("online", "10000", "28", "100", "1"),
                                   SHAPE("b10", "10000", "28", "100", "10"),
                                   SHAPE("b100", "10000", "28", "100", "100"),
                                   SHAPE("mid", "102400", "8", "64", "256"),
                                   SHAPE("full", "102400", "8", "64", "full"),
                                   SHAPE("wide", "51200", "28", "1024", "1024"),
                                   SHAPE("fat", "10240", "784", "256", "256"),
                                   {"deep",
                                    {[ROWS] = "10240",
                                     [INPUTS] = "30",
                                     [HIDDEN] = "64x64",
                                     [BATCH] = "128",
                                     [ACTIVATION] = "relu",
                                     [SOLVER] = "adam"}},
                                   {0}};
    run_study(args, &(study){shapes, SETTINGS, measure_training, {THROUGHPUT}});
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("rows", 0, &lists[ROWS], "LIST", "numbers of rows, with commas between"),
    TEXT_FLAG("inputs", 0, &lists[INPUTS], "LIST", "numbers of inputs"),
    TEXT_FLAG("outputs", 0, &lists[OUTPUTS], "LIST", "numbers of outputs (default: 1)"),
    TEXT_FLAG("hidden", 0, &lists[HIDDEN], "LIST", "widths, such as 64,32x16"),
    TEXT_FLAG("batch-size", 0, &lists[BATCH], "LIST", "batch sizes, such as 1,64,full"),
    TEXT_FLAG("activation", 0, &lists[ACTIVATION], "LIST", "activations (default: sigmoid)"),
    TEXT_FLAG("solver", 0, &lists[SOLVER], "LIST", "sgd, adam, lbfgs or lm (default: sgd)"),
    TEXT_FLAG("precision", 0, &lists[PRECISION], "LIST",
              "of training: double or single (default: double)"),
    TEXT_FLAG("threads", 0, &lists[THREADS], "LIST", "numbers of threads (default: all)"),
    TEXT_FLAG("shuffle", 0, &lists[SHUFFLE], "LIST", "off or on (default: off)"),
    TEXT_FLAG("layout", 0, &lists[LAYOUT], "LIST",
              "how the input is stored: rows or columns (default: rows)"),
    TEXT_FLAG("shapes", 0, &shape_names, "LIST", "for all: only these shapes"),
    TEXT_FLAG("instructions", 0, &instructions, "NAME",
              "baseline, avx2 or avx512 (default: the best there is)"),
    NUMBER_FLAG("seconds", &seconds, "about how long to time each case (default: 0.8)"),
    LIST_FLAG("target", &targets, "COLUMNS", "a table's targets (default: the last column)"),
    {0}};

#define COMMAND(name, summary, run)                                                         \
    &(const command)                                                                        \
    {                                                                                       \
        name, "[DATA]", summary, flags, run, TABLE_FLAGS | JSON_FLAG | CSV_FLAG | PLOT_FLAG \
    }

int main(int argc, char **argv)
{
    const command *const commands[] = {
        COMMAND("width", "Training time and memory against hidden width.", run_width),
        COMMAND("batch", "Throughput, and the loss after a fixed time, against batch size.",
                run_batch),
        COMMAND("predict", "Latency for one row, and throughput for many.", run_predict),
        COMMAND("all", "Training throughput on nine standard shapes.", run_all), NULL};
    return run_program("bendfit-bench",
                       "Times bendfit beside naive loops, on made-up data or on a table.", commands,
                       argc, argv);
}
