/* A model as source code: its numbers as constants, then a language's templates. */
#include "export/export.h"
#include "terminal/message.h"

typedef struct writer {
    FILE *out;
    const exported *e;
    const language *l;
    const formula *formula;
} writer;

static void expand(const writer *w, const char *text)
{
    for (; *text; text++) {
        if (*text == '@')
            fputs(w->e->name, w->out);
        else if (*text == '$')
            expand(w, *++text == 'V' ? w->formula->text : w->formula->slope);
        else
            fputc(*text, w->out);
    }
}

/* Only characters that cannot end or continue a comment in either language. */
static void list_columns(const writer *w)
{
    const bendfit_column *column = NULL;
    for (int64_t j = 0; (column = bendfit_model_column(w->e->model, j)); j++) {
        bool input = j < w->e->shape.inputs;
        g_autofree char *name = g_strndup(column->name, 80);
        g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " .,=()[]+-%", '_');
        g_autofree char *line =
            g_strdup_printf("%s %" G_GINT64_FORMAT ": %s", input ? "input" : "output",
                            j + 1 - (input ? 0 : w->e->shape.inputs), name);
        fprintf(w->out, w->l->comment, line);
    }
}

static void constant(const writer *w, const char *suffix, int64_t value)
{
    g_autofree char *name = g_strconcat(w->e->name, "_", suffix, NULL);
    w->l->constant(w->out, name, value);
}

static void values(const writer *w, const char *suffix, const double *data, int64_t count,
                   bool whole)
{
    g_autofree char *name = g_strconcat(w->e->name, "_", suffix, NULL);
    w->l->array(w->out, name, data, count, whole);
}

/* Frees the array. */
static void array(const writer *w, const char *suffix, GArray *data, bool whole)
{
    values(w, suffix, (void *)data->data, data->len, whole);
    g_array_unref(data);
}

/* Returns the family's template. */
static const char *write_family(const writer *w)
{
    const bendfit_shape *shape = &w->e->shape;
    if (shape->activation) {
        int64_t total = shape->inputs + shape->outputs;
        for (int l = 0; l < shape->layers; l++)
            total += shape->hidden[l];
        constant(w, "layers", shape->layers + 1);
        constant(w, "values", total);
        array(w, "width", width_array(w->e), true);
        return w->l->network;
    }
    constant(w, "terms", shape->terms);
    if (!shape->basis) {
        values(w, "precision", &(double){1 / (shape->bandwidth * shape->bandwidth)}, 1, false);
        array(w, "centre", centre_array(w->e), false);
        return w->l->kernel;
    }
    int64_t functions = 0, factors = 0;
    array(w, "entry", factor_array(w->e, &functions, &factors), true);
    constant(w, "functions", functions);
    constant(w, "factors", factors);
    return w->l->linear;
}

static const formula *find_formula(const exported *e, const formula *formulas)
{
    const char *name = e->shape.activation ? e->shape.activation : e->shape.basis;
    if (g_strcmp0(name, "poly") == 0 && !e->shape.intercept)
        name = "powers";
    while (name && formulas->name && strcmp(formulas->name, name) != 0)
        formulas++;
    if (!formulas->name)
        die(EXIT_DATA, "this language has no formula for %s", name);
    return formulas;
}

void write_source(FILE *out, const exported *e, const language *l)
{
    static const char *const parts[] = {"logarithm", "shift", "scale", "factor", "low", "high"};
    writer w = {out, e, l, find_formula(e, l->formulas)};
    expand(&w, l->opening);
    list_columns(&w);
    constant(&w, "inputs", e->shape.inputs);
    constant(&w, "outputs", e->shape.outputs);
    for (column_part part = LOGARITHM; part <= HIGH; part++)
        array(&w, parts[part], column_array(e, part), part == LOGARITHM);
    values(&w, "theta", e->parameters, e->shape.parameters, false);
    const char *family = write_family(&w);
    expand(&w, l->middle);
    expand(&w, family);
    expand(&w, l->closing);
}
