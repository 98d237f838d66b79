/* bendfit info */
#include "cli/commands.h"

enum { RANGES_WIDTH = 90 };

static gboolean weights;

static json_t *columns_of(const bendfit_model *model, int64_t most)
{
    json_t *rows = json_array();
    const bendfit_column *column = NULL;
    int64_t inputs = bendfit_model_shape(model).inputs;
    for (int64_t j = 0; (column = bendfit_model_column(model, j)); j++) {
        if ((j < inputs ? j : j - inputs) >= most)
            continue;
        json_t *row = add_row(rows);
        put_text(row, "name", column->name);
        put_text(row, "role",
                 j < inputs                        ? "input"
                 : bendfit_model_classified(model) ? "class"
                                                   : "target");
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
    if (shape.knots)
        die(EXIT_DATA,
            "this model bends its inputs, so it has no weights in their units; "
            "`bendfit explain` shows what it learnt, and --bends 0 fits a plain network");
    json_t *layers = json_array();
    for (int64_t l = 0; l <= shape.layers; l++) {
        int64_t rows = (l ? shape.hidden[l - 1] : count_inner_inputs(model)) + 1,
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

static json_t *members_of(const arguments *args, bendfit_context *context,
                          const bendfit_model *model)
{
    json_t *members = json_array();
    const bendfit_model *member = NULL;
    double share = 0;
    for (int64_t i = 0; (member = bendfit_model_member(model, i, &share)); i++) {
        json_t *description = describe_model(args, context, member);
        put_number(description, "share", share);
        if (strcmp(bendfit_model_shape(member).family, "network") == 0)
            json_object_set_new(description, "layers", layers_of(context, member));
        json_array_append_new(members, description);
    }
    return members;
}

static void print_all(const arguments *args, bendfit_context *context, const bendfit_model *model)
{
    g_autoptr(json_t) description = describe_model(args, context, model);
    json_object_set_new(description, "options", facts_of(model, BENDFIT_OPTIONS));
    json_object_set_new(description, "columns",
                        columns_of(model, args->json ? INT64_MAX : VERBOSE_ROWS));
    if (weights && strcmp(bendfit_model_shape(model).family, "committee") == 0)
        json_object_set_new(description, "members", members_of(args, context, model));
    else if (weights)
        json_object_set_new(description, "layers", layers_of(context, model));
    print_description(args, model, description);
}

static void say_ranges(const arguments *args, const bendfit_model *model)
{
    g_autoptr(GPtrArray) ranges = new_list();
    for (int64_t j = 0; j < bendfit_model_shape(model).inputs; j++) {
        const bendfit_column *column = bendfit_model_column(model, j);
        g_autofree char *name = short_name(column->name), *low = plain_number(column->low, 4);
        g_autofree char *high = plain_number(column->high, 4);
        if (isfinite(column->low))
            add_item(ranges, "%s %s to %s", name, low, high);
    }
    g_autofree char *list = list_briefly(ranges, RANGES_WIDTH);
    if (ranges->len)
        say(args, "Training ranges: %s.", list);
}

static void say_options(const arguments *args, const bendfit_model *model)
{
    g_autoptr(GPtrArray) options = new_list();
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, BENDFIT_OPTIONS, i)); i++) {
        g_autofree char *value = short_name(fact->text && *fact->text ? fact->text : "none");
        add_item(options, "%s %s", fact->name, value);
    }
    g_autofree char *list = list_briefly(options, RANGES_WIDTH);
    if (options->len)
        say(args, "Options: %s.", list);
}

static void print_summary(const arguments *args, bendfit_context *context,
                          const bendfit_model *model)
{
    /* The library can read a model whose metadata is damaged, and so can this report. */
    g_autoptr(GError) damage = NULL;
    g_autoptr(plan) p = plan_load(model, &damage);
    g_autofree char *task = p ? describe_task(args, p) : g_strdup("columns that are not described");
    g_autoptr(GString) text = g_string_new(task);
    double rows = bendfit_report_number(model, "rows"),
           aside = bendfit_report_number(model, "rows_set_aside");
    if (rows > 0)
        g_string_append_printf(text, "; fitted on %.0f %s%s", rows, p && p->lags ? "window" : "row",
                               rows > 1 ? "s" : "");
    if (aside > 0)
        g_string_append_printf(text, " (%.0f more set aside)", aside);
    say(args, "Predicts %s%s.", text->str, was_stopped(model) ? ", and stopped early" : "");
    say_model(args, model, NAN);
    g_autofree row_scores *held_out = held_out_scores(model, NULL);
    g_autofree row_scores *trained = recorded_scores(model, "training", "train");
    g_autofree row_scores *left_out = recorded_scores(model, "held-out", "leave_one_out");
    print_scores(args, model, held_out ? held_out : trained, held_out ? NULL : left_out);
    say_what_was_learnt(args, context, model);
    if (!args->verbose) {
        say_ranges(args, model);
        say_options(args, model);
    }
    say_findings(args, model);
}

static void run(const arguments *args)
{
    if (weights && !args->json)
        die(EXIT_USAGE, "--weights needs --json");
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(dataset) set =
        args->operands[1] ? read_for_model(args, model, args->operands[1]) : NULL;
    if (set) {
        set_wild_rows_aside(set, model);
        check(context, bendfit_diagnose(context, model, &set->data));
    }
    if (!args->json)
        print_summary(args, context, model);
    if (args->verbose && !args->json)
        putchar('\n');
    if (args->verbose || args->json)
        print_all(args, context, model);
    if (args->plot)
        draw_model(args->plot, context, model, set ? &set->data : NULL);
}

static const GOptionEntry flags[] = {
    SWITCH_FLAG("weights", &weights,
                "with --json, list a network's weights in the units of the data"),
    {0}};

const command info_command = {"info",
                              "MODEL [DATA]",
                              "Print a model's shape, options, errors and diagnosis.\n"
                              "model.json data.csv --plot model.svg",
                              flags,
                              run,
                              TABLE_FLAGS | VERBOSE_FLAG | JSON_FLAG | PLOT_FLAG};
