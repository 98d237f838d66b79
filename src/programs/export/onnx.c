/* ONNX in double precision. onnxruntime has HardSigmoid, Softplus and Cos in single precision only,
 * so they are built from other operators. */
#include "export/onnx_graph.h"
#include "terminal/message.h"

static const double *values_of(const GArray *array)
{
    return (const void *)array->data;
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

static char *network(graph *g, const exported *e, char *x)
{
    g_autoptr(GArray) widths = width_array(e);
    const double *weights = e->parameters;
    for (int l = 0; l <= e->shape.layers; l++) {
        int64_t n = (int64_t)values_of(widths)[l], m = (int64_t)values_of(widths)[l + 1];
        x = NODE(g, "Gemm", x, graph_doubles(g, weights, n, m),
                 graph_doubles(g, weights + n * m, m, 0));
        x = l < e->shape.layers ? activate(g, e->shape.activation, x) : x;
        weights += (n + 1) * m;
    }
    return x;
}

static char *bumps(graph *g, const exported *e, char *u)
{
    char *squares = NULL;
    for (int64_t j = 0; j < e->shape.inputs; j++) {
        char *column = NODE(g, "Gather", u, graph_indices(g, &(double){(double)j}, 1, 1));
        char *step = NODE(
            g, "Sub", column,
            graph_doubles(g, e->shape.centres + j * e->shape.centre_stride, e->shape.terms, 0));
        char *square = NODE(g, "Mul", step, step);
        squares = squares ? NODE(g, "Add", squares, square) : square;
    }
    return NODE(
        g, "Exp",
        NODE(g, "Mul", squares, graph_scalar(g, -0.5 / (e->shape.bandwidth * e->shape.bandwidth))));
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

static char *terms(graph *g, const exported *e, char *u)
{
    int64_t functions = 0, factors = 0;
    g_autoptr(GArray) entries = factor_array(e, &functions, &factors);
    g_autofree char **columns = g_new0(char *, functions + 1);
    columns[0] = affine(g, u, 0, 1);
    for (int64_t n = 1; n < functions; n++)
        columns[n] = basis_function(g, &e->shape, u, columns, n);
    char *table = graph_node(g, "Concat", columns), *product = NULL;
    for (unsigned i = 0; i < entries->len; i++) { /* this table goes function by function */
        int64_t entry = (int64_t)values_of(entries)[i], input = entry / functions;
        g_array_index(entries, double, i) = (double)(entry % functions * e->shape.inputs + input);
    }
    for (int64_t i = 0; i < factors; i++) {
        char *factor = NODE(g, "Gather", table,
                            graph_indices(g, values_of(entries) + i, e->shape.terms, factors));
        product = product ? NODE(g, "Mul", product, factor) : factor;
    }
    return product;
}

/* Applies the operation to the logarithmic ones among these columns. */
static char *where_logarithmic(graph *g, const exported *e, const char *operation, char *x,
                               int64_t first, int64_t count)
{
    g_autoptr(GArray) flags = column_array(e, LOGARITHM);
    for (int64_t j = first; j < first + count; j++)
        if (values_of(flags)[j] > 0)
            return NODE(g, "Where", graph_flags(g, values_of(flags) + first, count),
                        NODE(g, operation, x), x);
    return x;
}

static char *column_vector(graph *g, const exported *e, column_part part, int64_t first,
                           int64_t count)
{
    g_autoptr(GArray) array = column_array(e, part);
    return graph_doubles(g, values_of(array) + first, count, 0);
}

static void write_onnx(FILE *out, const exported *e)
{
    int64_t inputs = e->shape.inputs, outputs = e->shape.outputs;
    graph g = graph_new();
    char *x = where_logarithmic(&g, e, "Log", "x", 0, inputs);
    x = NODE(&g, "Sub", x, column_vector(&g, e, SHIFT, 0, inputs));
    x = NODE(&g, "Mul", x, column_vector(&g, e, FACTOR, 0, inputs));
    char *y = e->shape.activation ? network(&g, e, x) : (e->shape.basis ? terms : bumps)(&g, e, x);
    if (!e->shape.activation)
        y = NODE(&g, "MatMul", y, graph_doubles(&g, e->parameters, e->shape.terms, outputs));
    y = NODE(&g, "Mul", y, column_vector(&g, e, SCALE, inputs, outputs));
    y = NODE(&g, "Add", y, column_vector(&g, e, SHIFT, inputs, outputs));
    graph_write(&g, where_logarithmic(&g, e, "Exp", y, inputs, outputs), e, out);
}

const exporter onnx_exporter = {"onnx", ".onnx", write_onnx};
