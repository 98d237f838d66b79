/* The sentences of the short report on a model. */
#include "cli/commands.h"

enum { NAMES_WIDTH = 50, LINE_WIDTH = 100, MOST_TERMS = 20, MOST_EQUATIONS = 2, FEW_HELD_OUT = 50 };

bool was_stopped(const bendfit_model *model)
{
    const char *stop = bendfit_report_text(model, "stop");
    return g_strcmp0(stop, "cancelled") == 0 || g_strcmp0(stop, "time") == 0;
}

static char *list_of(const arguments *args, const GPtrArray *items, size_t width)
{
    return list_briefly(items, args->verbose ? VERBOSE_WIDTH : width);
}

char *describe_task(const arguments *args, const plan *p)
{
    g_autoptr(GPtrArray) inputs = plan_short_names(p, INPUT), targets = plan_short_names(p, TARGET);
    g_autofree char *from = p->lags
                                ? g_strdup_printf("its last %d value%s", p->lags, plural(p->lags))
                                : list_of(args, inputs, NAMES_WIDTH);
    g_autofree char *what = list_of(args, targets, NAMES_WIDTH / 2);
    return g_strdup_printf("%s from %s", what, from);
}

static bool holds_inputs(const bendfit_model *model)
{
    const bendfit_model *member = NULL;
    for (int i = 0; (member = bendfit_model_member(model, i, NULL)); i++)
        if (strcmp(bendfit_model_shape(member).family, "kernel") == 0)
            return true;
    return false;
}

void say_model(const arguments *args, const bendfit_model *model, double seconds)
{
    g_autofree char *shape = describe_shape(model), *time = plain_number(seconds, 2);
    g_autofree char *took = isnan(seconds) ? g_strdup("") : g_strdup_printf("; took %s s", time);
    int64_t parameters = bendfit_model_shape(model).parameters;
    say(args, "Model: %s; %" PRId64 " parameter%s%s.%s", shape, parameters, plural(parameters),
        took, holds_inputs(model) ? " Its file holds the training inputs." : "");
}

static void say_logarithms(const arguments *args, const bendfit_model *model)
{
    g_autoptr(GPtrArray) names = new_list();
    const bendfit_column *column = NULL;
    for (int64_t j = 0; (column = bendfit_model_column(model, j)); j++)
        if (column->logarithm && column->floor > 0) /* the last are targets, which matter most */
            g_ptr_array_insert(names, j < bendfit_model_shape(model).inputs ? -1 : 0,
                               short_name(column->name));
    g_autofree char *list = list_of(args, names, NAMES_WIDTH);
    if (names->len)
        say(args, "Chose to fit the logarithm%s of %s.", plural(names->len), list);
}

static void say_allowance(const arguments *args, const bendfit_model *model)
{
    double added = bendfit_report_number(model, "between_levels_mse");
    g_autofree char *rest =
        plain_number(sqrt(fmax(0, bendfit_report_number(model, "validation_mse") - added)), 4);
    bool lone = bendfit_model_shape(model).outputs == 1;
    if (added > 0)
        say(args, "The held-out error allows for points between an input's levels%s%s.",
            lone ? "; on the levels it is " : "", lone ? rest : "");
}

static void say_derivatives(const arguments *args, const bendfit_model *model)
{
    double used = bendfit_report_number(model, "derivatives"),
           wild = bendfit_report_number(model, "wild_derivative_rows");
    if (used > 0)
        say(args, "Learnt from %.0f derivative%s too.", used, plural((int64_t)used));
    if (used == 0)
        say(args, "This model has learnt from none of the derivatives.");
    if (wild > 0)
        say(args,
            "Set aside the derivatives in %.0f row%s, where one lies far from the rest of its "
            "column.",
            wild, plural((int64_t)wild));
}

/* For a model that was fitted within --max-error. */
static void say_worst_error(const arguments *args, const bendfit_model *model)
{
    g_autoptr(json_t) options = facts_of(model, BENDFIT_OPTIONS);
    const char *bound = json_string_value(json_object_get(options, "max-error"));
    double work = bendfit_report_number(model, "multiply_adds"),
           between = bendfit_report_number(model, "between_rows_error");
    double rows = bendfit_report_number(model, "validation_rows");
    if (!bound || isnan(work))
        return;
    const char *unit = strchr(bound, '%') ? "%" : "";
    double factor = *unit ? 100 : 1;
    g_autofree char *worst =
        plain_number(factor * bendfit_report_number(model, *unit ? "worst_validation_relative_error"
                                                                 : "worst_validation_error"),
                     2);
    g_autofree char *open = plain_number(factor * between, 2);
    say(args,
        "The worst error on %.0f held-out rows is %s%s, within %s. A call takes %.0f "
        "multiply-adds.",
        rows, worst, unit, bound, work);
    if (rows < FEW_HELD_OUT)
        say(args, "So few rows can miss a corner where it is far larger; check with --test.");
    if (between > 0)
        say(args, "In a few places between the rows, they leave the target open by up to %s%s.",
            open, unit);
}

static void say_coefficients(const arguments *args, bendfit_context *context,
                             const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    g_autofree double *values = coefficients_of(context, model);
    bool classes = bendfit_model_classified(model);
    if (classes && shape.outputs > 2)
        return;
    for (int64_t t = 0; classes && t < shape.terms; t++) /* only the logits' difference matters */
        values[2 * t + 1] -= values[2 * t];
    for (int64_t k = classes; k < (shape.outputs > MOST_EQUATIONS ? 1 : shape.outputs); k++) {
        g_autoptr(GPtrArray) terms = new_list();
        for (int64_t t = 0; t < MIN(shape.terms, MOST_TERMS); t++) {
            g_autofree char *term = term_name(model, t), *name = short_name(term);
            g_autofree char *value = plain_number(values[t * shape.outputs + k], 6);
            add_item(terms, "%s %s", name, value);
        }
        g_ptr_array_set_size(terms, (int)shape.terms);
        const bendfit_column *target = bendfit_model_column(model, shape.inputs + k);
        g_autofree char *list = list_briefly(terms, LINE_WIDTH), *name = short_name(target->name);
        say(args,
            classes             ? "Coefficients for the log odds of %s: %s."
            : target->logarithm ? "Coefficients for log(%s): %s."
                                : "Coefficients for %s: %s.",
            name, list);
    }
}

void say_what_was_learnt(const arguments *args, bendfit_context *context,
                         const bendfit_model *model)
{
    say_worst_error(args, model);
    say_derivatives(args, model);
    say_allowance(args, model);
    say_logarithms(args, model);
    if (bendfit_model_shape(model).basis && !args->verbose)
        say_coefficients(args, context, model);
}

void say_findings(const arguments *args, const bendfit_model *model)
{
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, BENDFIT_FINDINGS, i)); i++)
        say(args, "%s", fact->text ? fact->text : fact->name);
}
