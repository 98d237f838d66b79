/* bendfit predict: a block of rows at a time, so memory does not grow with the table. */
#include "cli/commands.h"

enum { BLOCK_VALUES = 1 << 16 };

static char *output, **keep;
static gboolean jacobian, status;
static double level = NAN;

typedef struct predictor {
    bendfit_context *context;
    const bendfit_model *model;
    int64_t inputs, outputs, width; /* width: of a row of results */
    int64_t outside;
    FILE *out;
    const keeper *kept;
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
    print_kept_names(p->out, p->kept);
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
    fputs(status ? ",status\n" : "\n", p->out);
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

static const char *status_of(const predictor *p, const bendfit_matrix *x, int64_t row,
                             row_state state)
{
    bendfit_matrix alone = *x;
    int64_t outside = 0;
    alone.data += row * x->row_stride;
    alone.rows = 1;
    check(p->context, bendfit_count_outside(p->context, p->model, alone, &outside));
    return state == FILLED ? "filled" : outside ? "outside" : "ok";
}

/* The table's row is row `at` of x and of the results, unless it is unusable. */
static void print_row(const predictor *p, int64_t row, row_state state, const bendfit_matrix *x,
                      const double *results, int64_t at)
{
    print_kept_row(p->out, p->kept, row);
    /* A lone empty cell is quoted, or readers would take the row for a blank line. */
    if (state == UNUSABLE && p->width == 1 && !keep && !status)
        fputs("\"\"", p->out);
    if (state != UNUSABLE && bendfit_model_classified(p->model))
        print_cell(p->out, name_of(p, p->inputs + likeliest(results + at * p->width, p->outputs)));
    if (bendfit_model_classified(p->model))
        putc_unlocked(',', p->out);
    for (int64_t j = 0; j < p->width; j++) {
        print_exact(p->out, state == UNUSABLE ? NAN : results[at * p->width + j]);
        putc_unlocked(j + 1 < p->width || status ? ',' : '\n', p->out);
    }
    if (status)
        fprintf(p->out, "%s\n", state == UNUSABLE ? "" : status_of(p, x, at, state));
}

/* Both ways of predicting take over the table. */
static void predict_table(predictor *p, table *opened, plan *columns)
{
    g_autoptr(table) t = opened;
    plan_bind(columns, &t->dialect, INPUT, &fatal);
    int64_t block = MAX(16, BLOCK_VALUES / (p->inputs + p->width)), answered = 0, filled = 0;
    g_autofree double *x = g_new(double, block *(p->inputs + p->width) + columns->fields->len);
    g_autofree row_state *states = g_new(row_state, block);
    double *results = x + block * p->inputs, *values = results + block * p->width;
    for (int64_t rows = block; rows == block;) {
        bendfit_matrix usable = bendfit_rows(x, 0, p->inputs);
        g_ptr_array_set_size(p->kept->cells, 0);
        for (rows = 0;
             rows < block && table_next(t, &fatal) && plan_read_row(columns, t, values, &fatal);
             rows++) {
            states[rows] = plan_judge_row(columns, values);
            filled += states[rows] == FILLED;
            if (states[rows] != UNUSABLE)
                plan_expand(columns, values, x + usable.rows++ * p->inputs);
        }
        compute(p, usable, results);
        if (t->rows_read == rows)
            print_header(p);
        answered += usable.rows;
        for (int64_t i = 0, next = 0; i < rows; next += states[i++] != UNUSABLE)
            print_row(p, i, states[i], &usable, results, next);
        if (ferror(p->out))
            output_close(p->out); /* which says why, and ends the program */
    }
    announce_table(t, columns, answered, filled, "no answer for");
}

/* A series must be put in order, so it is read whole. Each value is predicted from those before. */
static void predict_series(predictor *p, table *t, plan *columns)
{
    g_autoptr(dataset) set = with_windows(load_by_plan(t, columns));
    g_autofree double *results = g_new(double, set->data.x.rows * p->width);
    g_autofree int64_t *windows = g_new0(int64_t, set->rows.count); /* of each row, from 1 */
    compute(p, set->data.x, results);
    for (int64_t w = 0; w < set->data.x.rows; w++)
        windows[set->series.rows[set->series.ends[w]]] = w + 1;
    print_header(p);
    for (int64_t i = 0; i < set->rows.count; i++)
        print_row(p, i, windows[i] ? WHOLE : UNUSABLE, &set->data.x, results, windows[i] - 1);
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
    table *t = table_open(args->operands[1], &args->table, &fatal);
    g_autoptr(keeper) kept = keeper_new(t, keep, model);
    p.kept = kept;
    if (columns->lags)
        predict_series(&p, t, columns);
    else
        predict_table(&p, t, columns);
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
    LIST_FLAG("keep", &keep, "COLUMNS", "copy these columns of the data to the front"),
    SWITCH_FLAG("status", &status, "add a column that says ok, outside or filled"),
    {0}};

const command predict_command = {"predict",
                                 "MODEL DATA",
                                 "Write a prediction for each row, as CSV.\n"
                                 "model.json new.csv --interval 0.95 -o predicted.csv",
                                 flags,
                                 run,
                                 TABLE_FLAGS | MACHINE_FLAGS | INCOMPLETE_FLAG};
