/* Missing inputs and categories, between a plan and the library. */
#include "cli/commands.h"
#include "table/categories.h"

static const char *const RULE_NAMES[] = {[FILL] = "fill", [DROP] = "drop", [REFUSE] = "error"};

static bool is_unset_or(const arguments *args, const char *option, const char *value)
{
    const char *given = args->options[option_index(option)];
    return !given || g_ascii_strcasecmp(given, value) == 0;
}

/* A bound on the worst error means nothing for a row that lacks an input. */
bool leaves_choice(const arguments *args)
{
    return is_unset_or(args, "model", "network") && is_unset_or(args, "solver", "auto") &&
           !args->options[option_index("max-error")];
}

static incomplete_rule rule_named(const char *name)
{
    for (incomplete_rule rule = FILL; rule <= REFUSE; rule++)
        if (g_ascii_strcasecmp(name, RULE_NAMES[rule]) == 0)
            return rule;
    die(EXIT_USAGE, "--incomplete takes one of fill, drop and error");
}

void choose_incomplete(const arguments *args, const bendfit_model *model, bool automatic, plan *p)
{
    g_autoptr(json_t) options = facts_of(model, BENDFIT_OPTIONS);
    const char *name = args->options[option_index("incomplete")];
    name = name ? name : json_string_value(json_object_get(options, "incomplete"));
    p->incomplete = name ? rule_named(name) : automatic && !p->lags ? FILL : DROP;
    if (p->incomplete == FILL && p->lags)
        die(EXIT_USAGE, "a series cannot be filled; windows across its gaps are left out");
    if (p->incomplete == FILL && model && !bendfit_model_blanks(model).fills)
        die(EXIT_USAGE, "this model cannot fill missing cells; fit it anew with --incomplete fill");
}

void describe_inputs(bendfit_context *context, const plan *p)
{
    g_autoptr(GArray) categories = plan_categories(p);
    check(context, bendfit_set_categories(context, (void *)categories->data, categories->len));
    if (p->incomplete == FILL)
        check(context, bendfit_set(context, "incomplete", RULE_NAMES[FILL]));
}
