#include "bench.h"

static int64_t count_of(const char *name, const char *text)
{
    gint64 count = 0;
    if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT, &count, NULL))
        die(EXIT_USAGE, "--%s takes whole numbers from 1, not \"%s\"", name, text);
    return count;
}

static double *allocate(double count)
{
    double *values = count < 1e12 ? g_try_new0(double, (size_t)count) : NULL;
    if (!values)
        die(EXIT_DATA, "this case needs %.0f bytes of memory", 8 * count);
    return values;
}

static void make_up_data(GRand *random, int64_t rows, int64_t inputs, int64_t outputs, double *x,
                         double *y)
{
    for (int64_t i = 0; i < rows; i++, x += inputs) {
        for (int64_t j = 0; j < inputs; j++)
            x[j] = g_rand_double_range(random, -1.7, 1.7);
        for (int64_t k = 0; k < outputs; k++)
            *y++ = sin(1.5 * x[k % inputs]) + 0.5 * x[(k + 1) % inputs] * x[(k + 2) % inputs];
    }
}

/* Neither side scales, so the columns are standardised here. Rows repeat if more are wanted. */
static void standardise(const bendfit_matrix *m, int64_t rows, double *out)
{
    for (int64_t j = 0; j < m->columns; j++) {
        const double *column = m->data + j * m->column_stride;
        double mean = 0, variance = 0;
        for (int64_t i = 0; i < m->rows; i++)
            mean += column[i * m->row_stride] / (double)m->rows;
        for (int64_t i = 0; i < m->rows; i++)
            variance += pow(column[i * m->row_stride] - mean, 2) / (double)m->rows;
        for (int64_t i = 0; i < rows; i++)
            out[i * m->columns + j] =
                variance > 0 ? (column[i % m->rows * m->row_stride] - mean) / sqrt(variance) : 0;
    }
}

static void make_data(workload *w, const bench_case *c, const bendfit_data *user, GRand *random)
{
    int64_t rows = count_of("rows", c->values[ROWS]),
            inputs = count_of("inputs", c->values[INPUTS]);
    int64_t outputs = count_of("outputs", c->values[OUTPUTS]);
    bool by_columns = strcmp(c->values[LAYOUT], "columns") == 0;
    if (!by_columns && strcmp(c->values[LAYOUT], "rows") != 0)
        die(EXIT_USAGE, "--layout takes rows or columns");
    double *x = w->memory = allocate((double)rows * (double)((1 + by_columns) * inputs + outputs));
    double *y = x + rows * inputs, *columns = y + rows * outputs;
    if (user) {
        standardise(&user->x, rows, x);
        standardise(&user->y, rows, y);
    } else {
        make_up_data(random, rows, inputs, outputs, x, y);
    }
    for (int64_t at = 0; by_columns && at < rows * inputs; at++)
        columns[at % inputs * rows + at / inputs] = x[at];
    w->plain = (reference_data){x, y, NULL, rows};
    w->data.x = by_columns ? bendfit_columns(columns, rows, inputs) : bendfit_rows(x, rows, inputs);
    w->data.y = bendfit_rows(y, rows, outputs);
}

static void make_networks(workload *w, GRand *random)
{
    check(w->context,
          bendfit_model_new(w->context, w->data.x.columns, w->data.y.columns, NULL, &w->start));
    bendfit_shape shape = bendfit_model_shape(w->start);
    int64_t widths[REFERENCE_MAX_WIDTHS] = {shape.inputs};
    memcpy(widths + 1, shape.hidden, (size_t)shape.layers * sizeof *widths);
    widths[shape.layers + 1] = shape.outputs;
    w->naive = reference_new(widths, (int)shape.layers + 2, shape.activation);
    if (!w->naive)
        die(EXIT_DATA, "the naive reference cannot make this network");
    double *next = w->naive->parameters;
    for (int l = 0; l <= shape.layers; l++)
        for (int64_t i = 0; i < (widths[l] + 1) * widths[l + 1]; i++)
            *next++ = g_rand_double_range(random, -1.7, 1.7) /
                      (l < shape.layers ? sqrt((double)widths[l]) : (double)widths[l]);
    check(w->context,
          bendfit_set_parameters(w->context, w->start, w->naive->parameters, shape.parameters));
}

workload workload_new(const bench_case *c, const bendfit_data *user, const char *instructions)
{
    workload w = {.context = new_context(),
                  .solver = c->values[SOLVER],
                  .single = g_ascii_strcasecmp(c->values[PRECISION], "single") == 0,
                  .shuffled = strcmp(c->values[SHUFFLE], "on") == 0};
    if (!w.shuffled && strcmp(c->values[SHUFFLE], "off") != 0)
        die(EXIT_USAGE, "--shuffle takes on or off");
    if (strcmp(w.solver, "auto") == 0)
        die(EXIT_USAGE, "--solver takes sgd, adam, lbfgs or lm");
    const char *const options[][2] = {{"hidden", c->values[HIDDEN]},
                                      {"activation", c->values[ACTIVATION]},
                                      {"solver", w.solver},
                                      {"precision", c->values[PRECISION]},
                                      {"threads", c->values[THREADS]},
                                      {"instructions", instructions}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        check(w.context, bendfit_set(w.context, options[i][0], options[i][1]));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    make_data(&w, c, user, random);
    make_networks(&w, random);
    w.batch = strcmp(c->values[BATCH], "full") == 0
                  ? w.plain.rows
                  : MIN(w.plain.rows, count_of("batch-size", c->values[BATCH]));
    return w;
}

void workload_clear(workload *w)
{
    bendfit_model_free(w->start);
    bendfit_context_free(w->context);
    reference_free(w->naive);
    g_free(w->memory);
}

void workload_reset(const workload *w)
{
    reference *net = w->naive;
    check(w->context, bendfit_get_parameters(w->context, w->start, net->parameters, net->count));
    memset(net->mean, 0, (size_t)net->count * sizeof *net->mean);
    memset(net->square, 0, (size_t)net->count * sizeof *net->square);
    net->updates = 0;
}

double workload_flops(const workload *w, bool training)
{
    double flops = 0;
    for (int l = 0; l < w->naive->layers; l++) {
        int products = !training ? 1 : l ? 3 : 2; /* nothing is taken back to the inputs */
        flops += 2.0 * products * (double)((w->naive->widths[l] + 1) * w->naive->widths[l + 1]);
    }
    return flops;
}
