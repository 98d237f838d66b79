/* All that a model knows of itself, as JSON or as the details of --verbose. */
#include "cli/commands.h"

enum { MOST_PRINTED_TERMS = 200, MOST_PRINTED_TARGETS = 8 };

static char *describe_committee(const bendfit_model *model)
{
    int count = 0, networks = 0;
    for (const bendfit_model *member; (member = bendfit_model_member(model, count, NULL)); count++)
        networks += strcmp(bendfit_model_shape(member).family, "network") == 0;
    return g_strdup_printf("committee of %d %s", count, networks == count ? "networks" : "models");
}

char *describe_shape(const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    if (strcmp(shape.family, "committee") == 0)
        return describe_committee(model);
    if (strcmp(shape.family, "linear") == 0)
        return g_strdup_printf("%s, %s:%" PRId64,
                               bendfit_model_classified(model) ? "logistic" : "linear", shape.basis,
                               shape.order);
    if (strcmp(shape.family, "kernel") == 0)
        return g_strdup_printf("kernel, %" PRId64 " centres", shape.terms);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "network, %" PRId64, shape.inputs);
    for (int l = 0; l <= shape.layers; l++)
        g_string_append_printf(text, "-%" PRId64,
                               l < shape.layers ? shape.hidden[l] : shape.outputs);
    g_string_append_printf(text, ", %s%s", shape.activation, shape.knots ? ", with bends" : "");
    return g_string_free(text, FALSE);
}

json_t *facts_of(const bendfit_model *model, bendfit_list list)
{
    json_t *facts = json_object();
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, list, i)); i++)
        json_object_set_new(facts, fact->name,
                            fact->text ? json_string(fact->text) : number(fact->number));
    return facts;
}

char *term_name(const bendfit_model *model, int64_t term)
{
    bendfit_shape shape = bendfit_model_shape(model);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t j = 0; j < count_inner_inputs(model); j++) {
        int factor = (int)bendfit_model_factor(model, term, j);
        const bendfit_column *column = inner_column(model, j);
        if (factor == 0)
            continue;
        g_autofree char *name = g_strdup_printf(column->logarithm ? "log(%s)" : "%s", column->name);
        if (strcmp(shape.basis, "poly") == 0)
            g_string_append_printf(text, factor > 1 ? "%s%s^%d" : "%s%s", text->len ? " * " : "",
                                   name, factor);
        else if (strcmp(shape.basis, "fourier") == 0)
            g_string_append_printf(text, "%s %d of %s", factor % 2 ? "sine" : "cosine",
                                   (factor + 1) / 2, name);
        else
            g_string_append_printf(text, "bump %d of %s", factor, name);
    }
    return g_strdup(text->len ? text->str : "intercept");
}

double *coefficients_of(bendfit_context *context, const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    double *values = g_new(double, shape.parameters);
    check(context, bendfit_get_coefficients(context, model,
                                            bendfit_into(values, shape.terms, shape.outputs)));
    return values;
}

/* With several targets, each coefficient is a list. */
static void add_coefficients(json_t *description, bendfit_context *context,
                             const bendfit_model *model, bool all)
{
    bendfit_shape shape = bendfit_model_shape(model);
    g_autofree double *values = coefficients_of(context, model);
    int64_t outputs = all ? shape.outputs : MIN(shape.outputs, MOST_PRINTED_TARGETS);
    json_t *terms = json_array(), *coefficients = json_array();
    for (int64_t t = 0; t < (all ? shape.terms : MIN(shape.terms, MOST_PRINTED_TERMS)); t++) {
        const double *row = values + t * shape.outputs;
        g_autofree char *name = term_name(model, t);
        json_array_append_new(coefficients, outputs > 1 ? number_list(row, outputs) : number(*row));
        json_array_append_new(terms, json_string(name));
    }
    json_object_set_new(description, "terms", terms);
    json_object_set_new(description, "coefficients", coefficients);
}

json_t *describe_model(const arguments *args, bendfit_context *context, const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    g_autofree char *text = describe_shape(model);
    json_t *description = json_pack("{ss ss sI}", "model", text, "family", shape.family,
                                    "parameters", (json_int_t)shape.parameters);
    if (shape.activation) {
        json_t *hidden = json_array();
        for (int l = 0; l < shape.layers; l++)
            json_array_append_new(hidden, json_integer(shape.hidden[l]));
        json_object_set_new(description, "hidden", hidden);
        put_text(description, "activation", shape.activation);
    }
    json_object_update_new(description, facts_of(model, BENDFIT_REPORT));
    if (bendfit_model_classified(model) && args->json) {
        json_t *names = json_array();
        for (int64_t k = 0; k < shape.outputs; k++)
            json_array_append_new(names, json_string(bendfit_model_class(model, k)));
        json_object_set_new(description, "class_names", names);
    }
    if (shape.basis)
        add_coefficients(description, context, model, args->json);
    return description;
}

static void print_coefficients(bendfit_shape shape, const json_t *terms, const json_t *coefficients)
{
    printf("\ncoefficients:\n");
    for (size_t t = 0; t < json_array_size(terms); t++) {
        g_autofree char *name = printable(json_string_value(json_array_get(terms, t)));
        const json_t *value = json_array_get(coefficients, t);
        printf("%-23s", name);
        for (size_t k = 0; k < MAX(1, json_array_size(value)); k++)
            printf(" % .12g",
                   json_number_value(json_is_array(value) ? json_array_get(value, k) : value));
        putchar('\n');
    }
    if (shape.terms > MOST_PRINTED_TERMS || shape.outputs > MOST_PRINTED_TARGETS)
        printf("(and more, which --json lists)\n");
}

/* The short report's words for the kinds of rows. */
static char *in_plain_words(const char *name)
{
    GString *text = g_string_new(name);
    g_string_replace(text, "validation", "held-out", 1);
    if (strcmp(name, "train") == 0 || g_str_has_prefix(name, "train_"))
        g_string_replace(text, "train", "training", 1);
    g_string_replace(text, "_mse", "_rmse", 1);
    return g_string_free(text, FALSE);
}

/* People get errors as roots, each once, and nothing that says nothing. */
static json_t *for_people(json_t *description)
{
    static const char *const hidden[] = {"family",       "hidden",    "activation", "terms",
                                         "coefficients", "automatic", NULL};
    static const char *const dull_at_zero[] = {"epochs", "updates", "l2", NULL};
    json_t *shown = json_object(), *value = NULL, *errors = json_object_get(description, "errors");
    const char *key = NULL;
    json_object_foreach (description, key, value) {
        g_autofree char *label = in_plain_words(key);
        if (g_str_has_suffix(key, "_mse")) {
            if (!errors || !g_regex_match_simple("(train|validation|test)_mse", key, 0, 0))
                put_number(shown, label, sqrt(json_number_value(value)));
        } else if (errors && g_regex_match_simple("(train|validation|test)_log_loss", key, 0, 0)) {
            continue;
        } else if (!g_strv_contains(hidden, key) && !json_is_null(value) &&
                   !(g_strv_contains(dull_at_zero, key) && json_number_value(value) == 0)) {
            json_object_set(shown, label, value);
        }
    }
    for (size_t i = 0; i < json_array_size(errors); i++) {
        json_t *row = json_array_get(errors, i);
        g_autofree char *kind = in_plain_words(json_string_value(json_object_get(row, "on")));
        put_text(row, "on", kind);
    }
    return shown;
}

void print_description(const arguments *args, const bendfit_model *model, json_t *description)
{
    if (args->json) {
        json_object_set_new(description, "trials", facts_of(model, BENDFIT_TRIALS));
        json_object_set_new(description, "findings", facts_of(model, BENDFIT_FINDINGS));
        print_json(stdout, description);
        return;
    }
    g_autoptr(json_t) shown = for_people(description);
    json_t *trials = json_array();
    const error_kind *kind = error_kind_of(bendfit_model_classified(model));
    g_autofree char *heading = g_strdup_printf("held-out %s of one member", kind->words);
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, BENDFIT_TRIALS, i)); i++)
        json_array_append_new(trials, json_pack("{ss so}", "candidate", fact->name, heading,
                                                number(kind->shown(fact->number))));
    json_object_set_new(shown, "trials", trials);
    print_report(stdout, shown);
    if (bendfit_model_shape(model).basis)
        print_coefficients(bendfit_model_shape(model), json_object_get(description, "terms"),
                           json_object_get(description, "coefficients"));
}
