/* A model as the named arrays that the writers share. */
#include "export/export.h"
#include "terminal/inner_inputs.h"
#include "terminal/message.h"

#include <float.h>

static int64_t describe_network(member *m, G_GNUC_UNUSED const bendfit_model *model)
{
    const bendfit_shape *s = &m->shape;
    double *widths = add_constant(m->constants, "width", INTEGERS, s->layers + 2);
    widths[0] = (double)count_features(s);
    for (int l = 1; l <= s->layers + 1; l++)
        widths[l] = (double)(l <= s->layers ? s->hidden[l - 1] : s->outputs);
    m->formula = s->activation;
    return (int64_t)widths[s->layers] + 1;
}

/* Each term is a product of `factors` entries in a table that has, for each input, `functions` of
 * it. Entry 0 is 1. */
static int64_t describe_linear(member *m, const bendfit_model *model)
{
    const bendfit_shape *s = &m->shape;
    bool polynomial = strcmp(s->basis, "poly") == 0;
    int64_t functions = 1 + (strcmp(s->basis, "fourier") == 0 ? 2 : 1) * s->order;
    int64_t factors = polynomial ? MIN(s->order, s->inputs) : 1;
    double *entries = add_constant(m->constants, "entry", INTEGERS, s->terms * factors);
    for (int64_t t = 0; t < s->terms; t++)
        for (int64_t j = 0, at = t * factors; j < s->inputs; j++)
            if (bendfit_model_factor(model, t, j))
                entries[at++] = (double)(j * functions + bendfit_model_factor(model, t, j));
    add_size(m->constants, "functions", functions);
    add_size(m->constants, "factors", factors);
    m->formula = polynomial && !s->intercept ? "powers" : s->basis;
    return s->terms;
}

static int64_t describe_kernel(member *m, G_GNUC_UNUSED const bendfit_model *model)
{
    const bendfit_shape *s = &m->shape;
    double *centres = add_constant(m->constants, "centre", REALS, s->inputs * s->terms);
    for (int64_t j = 0; j < s->inputs; j++)
        memcpy(centres + j * s->terms, s->centres + j * s->centre_stride,
               s->terms * sizeof *centres);
    double *warps =
        add_constant(m->constants, "warp", REALS, 4 * s->inputs); /* a bend of 0 is no warp */
    if (s->warps)
        memcpy(warps, s->warps, 4 * s->inputs * sizeof *warps);
    *add_constant(m->constants, "precision", REALS, 1) = 1 / (s->bandwidth * s->bandwidth);
    return s->components ? s->components : s->terms;
}

static const family FAMILIES[] = {{"network", describe_network, onnx_network, lay_out_network},
                                  {"linear", describe_linear, onnx_linear, lay_out_linear},
                                  {"kernel", describe_kernel, onnx_kernel, lay_out_kernel}};

static const family *find_family(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++)
        if (strcmp(FAMILIES[i].name, name) == 0)
            return &FAMILIES[i];
    die(EXIT_DATA, "a %s model cannot be exported", name);
}

/* Every family's parameters end with the weights of a linear step to the outputs. Those take the
 * share, so that a writer only adds the members up. */
static member describe_member(const bendfit_model *whole, int64_t index)
{
    double share = 0;
    const bendfit_model *model = bendfit_model_member(whole, index, &share);
    bendfit_shape shape = bendfit_model_shape(model);
    shape.inputs = count_inner_inputs(model);
    member m = {find_family(shape.family), shape, NULL, g_ptr_array_new_with_free_func(g_free)};
    int64_t last_weights = m.family->describe(&m, model) * shape.outputs;
    double *theta = add_constant(m.constants, "theta", REALS, shape.parameters);
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_get_parameters(context, model, theta, shape.parameters));
    for (int64_t i = shape.parameters - last_weights; i < shape.parameters; i++)
        theta[i] *= share;
    return m;
}

/* Each array has a value for the inputs, and then for the outputs. */
static GPtrArray *describe_columns(const bendfit_model *model, int64_t inputs, int64_t outputs)
{
    static const char *const names[] = {"logarithm", "shift", "scale", "factor",
                                        "low",       "high",  "least"};
    int64_t count = inputs + outputs;
    GPtrArray *columns = g_ptr_array_new_with_free_func(g_free);
    for (size_t part = 0; part < G_N_ELEMENTS(names); part++) {
        double *values = add_constant(columns, names[part], part == 0 ? INTEGERS : REALS, count);
        for (int64_t j = 0; j < count; j++) {
            const bendfit_column *c = inner_column(model, j);
            double factor = c->scale > 0 ? 1 / c->scale : 0;
            double low = MAX(c->low, -DBL_MAX), high = MIN(c->high, DBL_MAX);
            double least = c->floor > 0 ? c->floor : -DBL_MAX;
            values[j] =
                (double[]){c->logarithm, c->shift, c->scale, factor, low, high, least}[part];
        }
    }
    add_size(columns, "inputs", inputs);
    add_size(columns, "outputs", outputs);
    return columns;
}

/* No array may be empty, so a model without markers lists a 0. */
static void describe_blanks(GPtrArray *columns, const bendfit_model *model)
{
    bendfit_blanks blanks = bendfit_model_blanks(model);
    int64_t given = bendfit_model_shape(model).inputs;
    double *fills = add_constant(columns, "fill", REALS, given);
    double *marked = add_constant(columns, "marked", INTEGERS, MAX(1, blanks.markers));
    if (blanks.fills)
        memcpy(fills, blanks.fills, given * sizeof *fills);
    for (int64_t m = 0; m < blanks.markers; m++)
        marked[m] = (double)blanks.marked[m];
    add_size(columns, "given", given);
    add_size(columns, "markers", blanks.markers);
    add_size(columns, "fills", blanks.fills != NULL);
}

void export_model(FILE *out, const exporter *writer, const bendfit_model *model, const char *name)
{
    bendfit_shape shape = bendfit_model_shape(model);
    shape.inputs = count_inner_inputs(model);
    int64_t count = 0;
    while (bendfit_model_member(model, count, NULL))
        count++;
    g_autoptr(GPtrArray) columns = describe_columns(model, shape.inputs, shape.outputs);
    describe_blanks(columns, model);
    g_autofree member *members = g_new(member, count);
    for (int64_t i = 0; i < count; i++)
        members[i] = describe_member(model, i);
    writer->write(out,
                  &(exported){name, model, shape.inputs, shape.outputs, count, columns, members});
    for (int64_t i = 0; i < count; i++)
        g_ptr_array_unref(members[i].constants);
}
