/* bendfit info */
#include "cli/commands.h"

static gboolean weights;

static json_t *columns_of(const bendfit_model *model)
{
    json_t *rows = json_array();
    const bendfit_column *column = NULL;
    for (int64_t j = 0; (column = bendfit_model_column(model, j)); j++) {
        json_t *row = add_row(rows);
        put_text(row, "name", column->name);
        put_text(row, "role", j < bendfit_model_shape(model).inputs ? "input" : "target");
        json_object_set_new(row, "log", json_boolean(column->logarithm));
        put_number(row, "low", column->low);
        put_number(row, "high", column->high);
    }
    return rows;
}

/* For each layer, a list for each of its inputs and a last one for the biases. */
static json_t *layers_of(bendfit_context *context, const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    json_t *layers = json_array();
    for (int64_t l = 0; l <= shape.layers; l++) {
        int64_t rows = (l ? shape.hidden[l - 1] : shape.inputs) + 1,
                units = l < shape.layers ? shape.hidden[l] : shape.outputs;
        g_autofree double *values = g_new(double, rows *units);
        check(context, bendfit_get_layer(context, model, l, bendfit_into(values, rows, units)));
        json_t *layer = json_array();
        for (int64_t i = 0; i < rows; i++)
            json_array_append_new(layer, number_list(values + i * units, units));
        json_array_append_new(layers, layer);
    }
    return layers;
}

static json_t *members_of(bendfit_context *context, const bendfit_model *model)
{
    json_t *members = json_array();
    const bendfit_model *member = NULL;
    double share = 0;
    for (int64_t i = 0; (member = bendfit_model_member(model, i, &share)); i++) {
        json_t *description = describe_model(context, member);
        put_number(description, "share", share);
        if (strcmp(bendfit_model_shape(member).family, "network") == 0)
            json_object_set_new(description, "layers", layers_of(context, member));
        json_array_append_new(members, description);
    }
    return members;
}

static void run(const arguments *args)
{
    if (weights && !args->json)
        die(EXIT_USAGE, "--weights needs --json");
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(dataset) set =
        args->operands[1] ? read_for_model(args, model, args->operands[1]) : NULL;
    if (set)
        check(context, bendfit_diagnose(context, model, &set->data));
    g_autoptr(json_t) description = describe_model(context, model);
    json_object_set_new(description, "options", facts_of(model, BENDFIT_OPTIONS));
    json_object_set_new(description, "columns", columns_of(model));
    if (weights && strcmp(bendfit_model_shape(model).family, "committee") == 0)
        json_object_set_new(description, "members", members_of(context, model));
    else if (weights)
        json_object_set_new(description, "layers", layers_of(context, model));
    print_description(args, model, description);
    if (args->plot)
        draw_model(args->plot, context, model, set ? &set->data : NULL);
}

static const GOptionEntry flags[] = {
    SWITCH_FLAG("weights", &weights,
                "with --json, list a network's weights in the units of the data"),
    {0}};

const command info_command = {"info",
                              "MODEL [DATA]",
                              "Print a model's shape, options, errors and diagnosis.",
                              flags,
                              run,
                              TABLE_FLAGS | JSON_FLAG | PLOT_FLAG};
