/* bendfit explain */
#include "cli/commands.h"

enum { LISTED_INPUTS = 20 };

static char *seed;

/* The targets are not read, so they may be absent or blank. Weights are, if the table has them. */
static dataset *read_inputs(const arguments *args, const bendfit_model *model)
{
    g_autoptr(plan) p = plan_of(args, model);
    if (p->lags)
        return read_for_model(args, model, args->operands[1]);
    table *t = table_open(args->operands[1], &args->table, &fatal);
    g_autoptr(GError) no_targets = NULL;
    if (!plan_bind(p, &t->dialect, WEIGHT, &no_targets))
        plan_bind(p, &t->dialect, INPUT, &fatal);
    for (unsigned i = 0; i < p->fields->len; i++) {
        field *f = field_at(p, i);
        if (f->role == TARGET)
            f->index = -1;
        else if (f->role == WEIGHT && no_targets && t->dialect.has_header)
            f->index = dialect_find(&t->dialect, f->name, &fatal);
    }
    dataset *set = dataset_load(t, p, &fatal);
    dataset_announce(set);
    set->data.class_names = NULL; /* none were read */
    return set;
}

/* A number, a category's text, or null for a blank. */
static json_t *value_of(const bendfit_effect *effect, int64_t point)
{
    double value = effect->values[point];
    return effect->category && !isnan(value) ? json_string(effect->category->values[(int64_t)value])
                                             : number(value);
}

static json_t *describe_input(const bendfit_effect *effect)
{
    json_t *row = json_object();
    put_text(row, "name", effect->name);
    put_number(row, "importance", effect->importance);
    put_number(row, "together", effect->together);
    return row;
}

static void print_as_json(const bendfit_model *model, const bendfit_explanation *e)
{
    int64_t outputs = bendfit_model_shape(model).outputs;
    json_t *names = json_array(), *inputs = json_array();
    for (int64_t k = 0; k < outputs; k++)
        json_array_append_new(names, json_string(bare_output_name(model, k)));
    for (const bendfit_effect *effect = e->effects; effect < e->effects + e->count; effect++) {
        json_t *row = describe_input(effect), *values = json_array(), *y = json_array();
        for (int64_t i = 0; i < effect->points; i++) {
            json_array_append_new(values, value_of(effect, i));
            json_array_append_new(y, number_list(effect->predictions + i * outputs, outputs));
        }
        json_object_set_new(row, "values", values);
        json_object_set_new(row, "shares", number_list(effect->shares, effect->points));
        json_object_set_new(row, "predictions", y);
        json_array_append_new(inputs, row);
    }
    g_autoptr(json_t) result =
        json_pack("{sI so so so}", "rows", (json_int_t)e->rows, "outputs", names, "mean",
                  number_list(e->mean, outputs), "inputs", inputs);
    print_json(stdout, result);
}

/* A row for each input, point and output. */
static void print_as_csv(const bendfit_model *model, const bendfit_explanation *e)
{
    int64_t outputs = bendfit_model_shape(model).outputs;
    g_autoptr(json_t) rows = json_array();
    for (const bendfit_effect *effect = e->effects; effect < e->effects + e->count; effect++)
        for (int64_t at = 0; at < effect->points * outputs; at++) {
            json_t *row = describe_input(effect);
            json_object_set_new(row, "value", value_of(effect, at / outputs));
            put_number(row, "share", effect->shares[at / outputs]);
            put_text(row, "output", bare_output_name(model, at % outputs));
            put_number(row, "prediction", effect->predictions[at]);
            json_array_append_new(rows, row);
        }
    print_csv(stdout, rows);
}

static void put_percentage(json_t *row, const char *key, double share, int decimals)
{
    g_autofree char *text = g_strdup_printf("%*.*f%%", decimals ? 9 : 7, decimals, 100 * share);
    put_text(row, key, text);
}

/* The lowest point of one output's curve for a sign of -1, and the highest for 1. */
static void put_extreme(json_t *row, const char *key, const bendfit_effect *effect, const double *y,
                        int64_t outputs, double sign)
{
    int64_t best = 0;
    for (int64_t i = 1; i < effect->points; i++)
        best = sign * y[i * outputs] > sign * y[best * outputs] ? i : best;
    g_autofree char *height = plain_number(y[best * outputs], 3);
    g_autofree char *place = name_of_point(effect, best);
    g_autofree char *text = g_strdup_printf("%s at %s", height, place);
    put_text(row, key, text);
}

static void print_as_text(const arguments *args, const bendfit_model *model,
                          const bendfit_explanation *e)
{
    int64_t outputs = bendfit_model_shape(model).outputs;
    int64_t listed = MIN(e->count, args->verbose ? VERBOSE_ROWS : LISTED_INPUTS);
    g_autoptr(json_t) rows = json_array();
    double rest = 1;
    for (const bendfit_effect *effect = e->effects; effect < e->effects + listed; effect++) {
        int64_t k = most_moved_output(model, effect, e->mean);
        g_autofree char *name = short_name(effect->name),
                        *of = short_name(bare_output_name(model, k));
        json_t *row = add_row(rows);
        put_text(row, "input", name);
        put_percentage(row, "importance", effect->importance, 1);
        put_percentage(row, "together", effect->together, 0);
        put_text(row, bendfit_model_classified(model) ? "class" : "target",
                 outputs > 1 ? of : NULL);
        put_extreme(row, "lowest", effect, effect->predictions + k, outputs, -1);
        put_extreme(row, "highest", effect, effect->predictions + k, outputs, 1);
        rest -= effect->importance;
    }
    print_table(stdout, rows);
    if (listed < e->count)
        say(args, "(and %" PRId64 " more with %.1f%% in all, which --csv lists)", e->count - listed,
            e->effects->importance > 0 ? 100 * fmax(rest, 0) : 0);
    say(args,
        "Importance is the input's share of what moves the predictions in %" PRId64 " row%s, and "
        "\"together\" the part of that which depends on other inputs. Lowest and highest are "
        "typical "
        "%s.",
        e->rows, e->rows > 1 ? "s" : "",
        bendfit_model_classified(model) ? "probabilities" : "predictions");
}

static void run(const arguments *args)
{
    g_autoptr(bendfit_context) context = context_for(args, NULL, NULL);
    check(context, bendfit_set(context, "seed", seed));
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(dataset) set = read_inputs(args, model);
    set_wild_rows_aside(set, model);
    bendfit_explanation e;
    check(context, bendfit_explain(context, model, &set->data, &e));
    if (args->json)
        print_as_json(model, &e);
    else if (args->csv)
        print_as_csv(model, &e);
    else
        print_as_text(args, model, &e);
    if (args->plot)
        draw_explanation(args->plot, model, &e);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("seed", 0, &seed, "N", "chooses the rows that are sampled and compared (default 1)"),
    {0}};

const command explain_command = {.name = "explain",
                                 .operands = "MODEL DATA",
                                 .help = "Print how much each input matters to a model, and how.\n"
                                         "model.json data.csv --plot effects.svg",
                                 .flags = flags,
                                 .run = run,
                                 .groups = TABLE_FLAGS | MACHINE_FLAGS | INCOMPLETE_FLAG |
                                           VERBOSE_FLAG | JSON_FLAG | CSV_FLAG | PLOT_FLAG};
