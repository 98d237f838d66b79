/* ONNX in double precision. onnxruntime has HardSigmoid, Softplus and Cos in single precision only,
 * so they are built from other operators. */
#include "export/export.h"
#include "terminal/message.h"

/* One step of a sum or a product, which starts as null. */
static char *combine(graph *g, const char *operation, char *so_far, char *next)
{
    return so_far ? NODE(g, operation, so_far, next) : next;
}

static char *affine(graph *g, char *x, double slope, double offset)
{
    return NODE(g, "Add", NODE(g, "Mul", x, graph_scalar(g, slope)), graph_scalar(g, offset));
}

static char *activate(graph *g, const char *name, char *z)
{
    static const char *const direct[][2] = {
        {"sigmoid", "Sigmoid"}, {"tanh", "Tanh"}, {"relu", "Relu"}, {"identity", "Identity"}};
    for (size_t i = 0; i < G_N_ELEMENTS(direct); i++)
        if (strcmp(name, direct[i][0]) == 0)
            return NODE(g, direct[i][1], z);
    if (strcmp(name, "hard-sigmoid") == 0)
        return NODE(g, "Clip", affine(g, z, 0.25, 0.5), graph_scalar(g, 0), graph_scalar(g, 1));
    if (strcmp(name, "softplus") != 0)
        die(EXIT_DATA, "ONNX has no formula for %s", name);
    char *small = NODE(g, "Exp", NODE(g, "Neg", NODE(g, "Abs", z)));
    return NODE(g, "Add", NODE(g, "Relu", z),
                NODE(g, "Log", NODE(g, "Add", small, graph_scalar(g, 1))));
}

char *onnx_network(graph *g, const member *m, char *x)
{
    const double *widths = values_of(m->constants, "width"),
                 *weights = values_of(m->constants, "theta") + count_heights(&m->shape);
    x = m->shape.knots ? onnx_bends(g, m, x) : x;
    for (int l = 0; l <= m->shape.layers; l++) {
        int64_t inputs = (int64_t)widths[l], units = (int64_t)widths[l + 1];
        x = NODE(g, "Gemm", x, graph_doubles(g, weights, inputs, units),
                 graph_doubles(g, weights + inputs * units, units, 0));
        x = l < m->shape.layers ? activate(g, m->formula, x) : x;
        weights += (inputs + 1) * units;
    }
    return x;
}

static char *sum_terms(graph *g, const member *m, char *terms)
{
    const bendfit_shape *s = &m->shape;
    const double *theta = values_of(m->constants, "theta");
    int64_t count = s->components ? s->components : s->outputs;
    char *sums = NODE(g, "MatMul", terms, graph_doubles(g, theta, s->terms, count));
    if (!s->components)
        return sums;
    return NODE(g, "MatMul", sums, graph_doubles(g, theta + s->terms * count, count, s->outputs));
}

/* `w` holds low, factor, bend and gain. */
static char *warp(graph *g, const double *w, char *u)
{
    if (w[2] == 0)
        return u;
    char *s = affine(g, NODE(g, "Sub", u, graph_scalar(g, w[0])), w[2] * w[1], 1);
    char *z = NODE(g, "Max", s, graph_scalar(g, MIN(1, 1 + w[2]) / 2));
    char *straight = NODE(g, "Div", NODE(g, "Sub", s, z), graph_scalar(g, MAX(1, 1 + w[2])));
    return affine(g, NODE(g, "Add", NODE(g, "Log", z), straight), w[3], 0);
}

char *onnx_kernel(graph *g, const member *m, char *u)
{
    char *squares = NULL;
    for (int64_t j = 0; j < m->shape.inputs; j++) {
        char *column = NODE(g, "Gather", u, graph_integers(g, INT32, &(double){(double)j}, 1));
        column = warp(g, values_of(m->constants, "warp") + 4 * j, column);
        const double *centres = values_of(m->constants, "centre") + j * m->shape.terms;
        char *step = NODE(g, "Sub", column, graph_doubles(g, centres, m->shape.terms, 0));
        squares = combine(g, "Add", squares, NODE(g, "Mul", step, step));
    }
    char *exponents =
        NODE(g, "Mul", squares, graph_scalar(g, -0.5 * *values_of(m->constants, "precision")));
    return sum_terms(g, m, NODE(g, "Exp", exponents));
}

/* Function n of every input, given the earlier ones. */
static char *basis_function(graph *g, const bendfit_shape *shape, char *u, char *const *earlier,
                            int64_t n)
{
    if (strcmp(shape->basis, "fourier") == 0) {
        int64_t wave = (n + 1) / 2;
        return NODE(g, "Sin", affine(g, u, G_PI * (double)wave, n % 2 ? 0 : G_PI / 2));
    }
    if (strcmp(shape->basis, "gauss") == 0) {
        double count = (double)shape->order;
        char *t = affine(g, u, count > 1 ? (count - 1) / 2 : 1, (count + 1) / 2 - (double)n);
        return NODE(g, "Exp", affine(g, NODE(g, "Mul", t, t), -0.5, 0));
    }
    char *times_u = NODE(g, "Mul", u, earlier[n - 1]);
    return shape->intercept && n > 1
               ? NODE(g, "Sub", NODE(g, "Add", times_u, times_u), earlier[n - 2])
               : times_u;
}

char *onnx_linear(graph *g, const member *m, char *u)
{
    int64_t functions = size_of(m->constants, "functions"),
            factors = size_of(m->constants, "factors");
    g_autofree char **columns = g_new0(char *, functions + 1);
    columns[0] = affine(g, u, 0, 1);
    for (int64_t n = 1; n < functions; n++)
        columns[n] = basis_function(g, &m->shape, u, columns, n);
    char *table = graph_node(g, "Concat", columns), *product = NULL;
    g_autofree double *places = g_new(double, m->shape.terms);
    for (int64_t i = 0; i < factors; i++) {
        for (int64_t t = 0; t < m->shape.terms; t++) { /* this table goes function by function */
            int64_t entry = (int64_t)values_of(m->constants, "entry")[t * factors + i],
                    input = entry / functions;
            places[t] = (double)(entry % functions * m->shape.inputs + input);
        }
        char *factor = NODE(g, "Gather", table, graph_integers(g, INT32, places, m->shape.terms));
        product = combine(g, "Mul", product, factor);
    }
    return sum_terms(g, m, product);
}

/* Applies the operation to the columns that are flagged, first raised to `least` unless that is
 * null. */
static char *where(graph *g, const double *flags, int64_t count, const char *operation,
                   const double *least, char *x)
{
    for (int64_t j = 0; j < count; j++)
        if (flags[j] > 0)
            return NODE(g, "Where", graph_integers(g, BOOL, flags, count),
                        NODE(g, operation,
                             least ? NODE(g, "Max", x, graph_doubles(g, least, count, 0)) : x),
                        x);
    return x;
}

/* Fills the blanks, which are the values that do not equal themselves, and appends the markers. */
static char *complete(graph *g, const GPtrArray *columns, char *x)
{
    if (!size_of(columns, "fills"))
        return x;
    char *fills = graph_doubles(g, values_of(columns, "fill"), size_of(columns, "given"), 0);
    char *filled = NODE(g, "Where", NODE(g, "Equal", x, x), x, fills);
    int64_t markers = size_of(columns, "markers");
    if (markers == 0)
        return filled;
    char *marked =
        NODE(g, "Gather", x, graph_integers(g, INT32, values_of(columns, "marked"), markers));
    return NODE(
        g, "Concat", filled,
        NODE(g, "Where", NODE(g, "Equal", marked, marked), graph_scalar(g, 0), graph_scalar(g, 1)));
}

static void write_onnx(FILE *out, const exported *e)
{
    const double *logarithm = values_of(e->columns, "logarithm");
    const double *shift = values_of(e->columns, "shift"), *scale = values_of(e->columns, "scale");
    graph g = graph_new();
    char *u = complete(&g, e->columns, "x"), *y = NULL;
    u = where(&g, logarithm, e->inputs, "Log", values_of(e->columns, "least"), u);
    u = NODE(&g, "Sub", u, graph_doubles(&g, shift, e->inputs, 0));
    u = NODE(&g, "Mul", u, graph_doubles(&g, values_of(e->columns, "factor"), e->inputs, 0));
    for (const member *m = e->members; m < e->members + e->member_count; m++)
        y = combine(&g, "Add", y, m->family->add_to_graph(&g, m, u));
    y = NODE(&g, "Mul", y, graph_doubles(&g, scale + e->inputs, e->outputs, 0));
    y = NODE(&g, "Add", y, graph_doubles(&g, shift + e->inputs, e->outputs, 0));
    y = where(&g, logarithm + e->inputs, e->outputs, "Exp", NULL, y);
    if (bendfit_model_classified(e->model))
        y = NODE(&g, "Softmax", y);
    graph_write(&g, y, e->model, e->name, out);
}

const exporter onnx_exporter = {"onnx", ".onnx", write_onnx};
