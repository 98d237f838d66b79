/* bendfit predict: a block of rows at a time, so memory does not grow with the table. */
#include "cli/commands.h"

enum { BLOCK_VALUES = 1 << 16 };

static char *output;
static gboolean jacobian;
static double level = NAN;

typedef struct predictor {
    bendfit_context *context;
    const bendfit_model *model;
    int64_t inputs, outputs, width; /* width: of a row of results */
    int64_t outside;
    FILE *out;
} predictor;

static const char *name_of(const predictor *p, int64_t column)
{
    return bendfit_model_column(p->model, column)->name;
}

G_GNUC_PRINTF(2, 3) static void add_heading(const predictor *p, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    fputc(',', p->out);
    print_csv_text(p->out, text);
}

static void print_header(const predictor *p)
{
    const char *classified = bendfit_model_classified(p->model), *prefix = classified ? "p_" : "";
    print_csv_text(p->out, classified ? classified : name_of(p, p->inputs));
    for (int64_t k = !classified; k < p->outputs; k++)
        add_heading(p, "%s%s", prefix, name_of(p, p->inputs + k));
    for (int64_t at = 0; jacobian && at < p->outputs * p->inputs; at++)
        add_heading(p, "d%s%s/d%s", prefix, name_of(p, p->inputs + at / p->inputs),
                    name_of(p, at % p->inputs));
    for (int64_t at = 0; !isnan(level) && at < 2 * p->outputs; at++)
        add_heading(p, "%s%s%s", p->outputs > 1 ? name_of(p, p->inputs + at / 2) : "",
                    p->outputs > 1 ? "_" : "", at % 2 ? "upper" : "lower");
    fputc('\n', p->out);
}

static void compute(predictor *p, bendfit_matrix x, double *results)
{
    if (x.rows == 0)
        return;
    bendfit_buffer y = {results, x.rows, p->outputs, p->width, 1};
    bendfit_buffer slopes = {results + p->outputs, x.rows, p->outputs * p->inputs, p->width, 1};
    int64_t outside = 0;
    if (jacobian)
        check(p->context, bendfit_jacobian(p->context, p->model, x, y, slopes));
    if (!isnan(level)) {
        bendfit_buffer lower = {results + p->width - 2 * p->outputs, x.rows, p->outputs, p->width,
                                2},
                       upper = lower;
        upper.data++;
        check(p->context, bendfit_interval(p->context, p->model, x, level, y, lower, upper));
    } else if (!jacobian) {
        check(p->context, bendfit_predict(p->context, p->model, x, y));
    }
    check(p->context, bendfit_count_outside(p->context, p->model, x, &outside));
    p->outside += outside;
}

/* A lone empty cell is quoted, or readers would take the row for a blank line. */
static void print_row(const predictor *p, const double *results)
{
    if (!results && p->width == 1)
        fputs("\"\"", p->out);
    if (results && bendfit_model_classified(p->model))
        print_class(p->out, name_of(p, p->inputs + likeliest(results, p->outputs)));
    if (bendfit_model_classified(p->model))
        putc_unlocked(',', p->out);
    for (int64_t j = 0; j < p->width; j++) {
        print_exact(p->out, results ? results[j] : NAN);
        putc_unlocked(j + 1 < p->width ? ',' : '\n', p->out);
    }
}

static void predict_table(predictor *p, const arguments *args, plan *columns)
{
    g_autoptr(table) t = table_open(args->operands[1], &args->table, &fatal);
    plan_bind(columns, &t->dialect, INPUT, &fatal);
    int64_t block = MAX(16, BLOCK_VALUES / (p->inputs + p->width)), answered = 0;
    g_autofree double *x = g_new(double, block *(p->inputs + p->width) + columns->fields->len);
    g_autofree bool *whole = g_new(bool, block);
    double *results = x + block * p->inputs, *values = results + block * p->width;
    for (int64_t rows = block; rows == block;) {
        int64_t usable = 0;
        for (rows = 0;
             rows < block && table_next(t, &fatal) && plan_read_row(columns, t, values, &fatal);
             rows++) {
            whole[rows] = true;
            for (unsigned i = 0; i < columns->fields->len; i++)
                whole[rows] &= !isnan(values[i]);
            if (whole[rows])
                plan_expand(columns, values, x + usable++ * p->inputs);
        }
        compute(p, bendfit_rows(x, usable, p->inputs), results);
        if (t->rows_read == rows)
            print_header(p);
        answered += usable;
        for (int64_t i = 0, next = 0; i < rows; i++)
            print_row(p, whole[i] ? results + next++ * p->width : NULL);
        if (ferror(p->out))
            output_close(p->out); /* which says why, and ends the program */
    }
    announce_table(t, columns, answered, "no answer for");
}

/* A series must be put in order, so it is read whole. Each value is predicted from those before. */
static void predict_series(predictor *p, const arguments *args)
{
    g_autoptr(dataset) set = read_for_model(args, p->model, args->operands[1]);
    g_autofree double *results = g_new(double, set->data.x.rows * p->width);
    g_autofree const double **of_row = g_new0(const double *, set->rows.count);
    compute(p, set->data.x, results);
    for (int64_t w = 0; w < set->data.x.rows; w++)
        of_row[set->series.rows[set->series.ends[w]]] = results + w * p->width;
    print_header(p);
    for (int64_t i = 0; i < set->rows.count; i++)
        print_row(p, of_row[i]);
}

static void run(const arguments *args)
{
    if (level <= 0 || level >= 1)
        die(EXIT_USAGE, "--interval takes a probability between 0 and 1, such as 0.95");
    output_check(output, (const char *[]){args->operands[0], args->operands[1], ""});
    g_autoptr(bendfit_context) context = context_for(args, NULL, NULL);
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(plan) columns = plan_of(args, model);
    bendfit_shape shape = bendfit_model_shape(model);
    int64_t width = shape.outputs * (1 + (jacobian ? shape.inputs : 0) + (isnan(level) ? 0 : 2));
    predictor p = {context, model, shape.inputs, shape.outputs, width, .out = output_open(output)};
    if (columns->lags)
        predict_series(&p, args);
    else
        predict_table(&p, args, columns);
    output_close(p.out);
    if (p.outside > 0)
        note("%" PRId64 " row%s outside the training range, where the model is a guess.", p.outside,
             p.outside > 1 ? "s lie" : " lies");
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("output", 'o', &output, "FILE", "write to this file"),
    SWITCH_FLAG("jacobian", &jacobian, "add each target's derivative by each input"),
    NUMBER_FLAG("interval", &level,
                "add bounds that hold the target with this probability, such as 0.95"),
    {0}};

const command predict_command = {"predict",
                                 "MODEL DATA",
                                 "Write a prediction for each row, as CSV.\n"
                                 "model.json new.csv --interval 0.95 -o predicted.csv",
                                 flags,
                                 run,
                                 TABLE_FLAGS | MACHINE_FLAGS};
