#include "export/export.h"

#include <float.h>

static GArray *new_array(void)
{
    return g_array_new(FALSE, TRUE, sizeof(double));
}

static void append(GArray *array, double value)
{
    g_array_append_val(array, value);
}

GArray *column_array(const exported *e, column_part part)
{
    GArray *array = new_array();
    const bendfit_column *c = NULL;
    for (int64_t j = 0; (c = bendfit_model_column(e->model, j)); j++) {
        const double parts[] = {c->logarithm,
                                c->shift,
                                c->scale,
                                c->scale > 0 ? 1 / c->scale : 0,
                                MAX(c->low, -DBL_MAX),
                                MIN(c->high, DBL_MAX)};
        append(array, parts[part]);
    }
    return array;
}

GArray *width_array(const exported *e)
{
    GArray *array = new_array();
    append(array, (double)e->shape.inputs);
    for (int l = 0; l < e->shape.layers; l++)
        append(array, (double)e->shape.hidden[l]);
    append(array, (double)e->shape.outputs);
    return array;
}

GArray *centre_array(const exported *e)
{
    GArray *array = new_array();
    for (int64_t j = 0; j < e->shape.inputs; j++)
        g_array_append_vals(array, e->shape.centres + j * e->shape.centre_stride,
                            (unsigned)e->shape.terms);
    return array;
}

GArray *factor_array(const exported *e, int64_t *functions, int64_t *factors)
{
    const bendfit_shape *shape = &e->shape;
    *functions = 1 + (strcmp(shape->basis, "fourier") == 0 ? 2 : 1) * shape->order;
    *factors = strcmp(shape->basis, "poly") == 0 ? MIN(shape->order, shape->inputs) : 1;
    GArray *array = new_array();
    for (int64_t t = 0; t < shape->terms; t++) {
        for (int64_t j = 0; j < shape->inputs; j++)
            if (bendfit_model_factor(e->model, t, j))
                append(array, (double)(j * *functions + bendfit_model_factor(e->model, t, j)));
        g_array_set_size(array, (unsigned)((t + 1) * *factors));
    }
    return array;
}
