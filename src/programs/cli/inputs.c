/* What commands begin with: tables, models and options. */
#include "cli/commands.h"

bendfit_model *load_model(bendfit_context *context, const char *path)
{
    bendfit_model *model = NULL;
    check(context, bendfit_load(context, strcmp(path, "-") == 0 ? "/dev/stdin" : path, &model));
    check(context, bendfit_set(context, "incomplete", "fill"));
    return model;
}

plan *plan_of(const arguments *args, const bendfit_model *model)
{
    plan *p = plan_load(model, &fatal);
    choose_incomplete(args, model, false, p);
    if (args->columns.date_order) {
        g_free(p->date_order);
        p->date_order = g_strdup(args->columns.date_order);
    }
    return p;
}

static dataset *load(table *t, plan *p)
{
    dataset *set = dataset_load(t, p, &fatal);
    dataset_announce(set);
    return set;
}

dataset *with_windows(dataset *set)
{
    if (set->data.x.rows == 0)
        die(EXIT_DATA,
            "%s has no run of %d values without a gap, which a window needs; use fewer "
            "--lags or, to take the rows as evenly spaced, --ignore the dates",
            set->table->name, set->plan->lags + 1);
    return set;
}

plan *choose_plan(const arguments *args, const table *t)
{
    column_flags flags = args->columns;
    flags.loss = args->options[option_index("loss")];
    if (flags.loss && strchr(flags.loss, ',') && strstr(flags.loss, "cross-entropy"))
        die(EXIT_USAGE, "the error on classes cannot be compared with that on numbers");
    return plan_choose(&t->dialect, &flags, &fatal);
}

dataset *read_for_fit(const arguments *args, const char *path, bool automatic)
{
    table *t = table_open(path, &args->table, &fatal);
    g_autoptr(plan) p = choose_plan(args, t);
    choose_incomplete(args, NULL, automatic, p);
    return with_windows(load(t, p));
}

dataset *load_by_plan(table *t, plan *p)
{
    plan_bind(p, &t->dialect, DERIVATIVE, &fatal);
    return load(t, p);
}

dataset *read_by_plan(const arguments *args, plan *p, const char *path)
{
    return load_by_plan(table_open(path, &args->table, &fatal), p);
}

dataset *read_for_model(const arguments *args, const bendfit_model *model, const char *path)
{
    g_autoptr(plan) p = plan_of(args, model);
    return with_windows(read_by_plan(args, p, path));
}

char *logarithm_names(const plan *p)
{
    GString *list = g_string_new(NULL);
    g_auto(GStrv) lags = p->lags && field_at(p, 0)->logarithm ? plan_input_names(p) : NULL;
    for (char **name = lags; name && *name; name++)
        g_string_append_printf(list, "%s,", *name);
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->logarithm)
            g_string_append_printf(list, "%s,", field_at(p, i)->name);
    return g_string_free(g_string_truncate(list, MAX(list->len, 1) - 1), FALSE);
}

bendfit_context *context_for(const arguments *args, const plan *p, const char *const *skipped)
{
    bendfit_context *context = new_context();
    apply_options(context, args, skipped);
    if (!p)
        return context;
    describe_inputs(context, p);
    g_autofree char *logarithms = logarithm_names(p);
    /* Even an empty list says that the fit is not to choose. */
    check(context,
          bendfit_set(context, "log", *logarithms || args->columns.logarithms ? logarithms : NULL));
    if (plan_classes(p) && !bendfit_get(context, "loss"))
        check(context, bendfit_set(context, "loss", "cross-entropy"));
    const char *split = bendfit_get(context, "split");
    if (p->lags && split && strcmp(split, "latest") != 0)
        die(EXIT_USAGE, "a series is validated on its latest rows; a random split would leak later "
                        "values into training");
    if (p->lags)
        check(context, bendfit_set(context, "split", "latest"));
    return context;
}

void check_model_path(const char *path, const char *const *keep)
{
    if (g_strcmp0(path, "-") == 0)
        die(EXIT_USAGE, "the report takes standard output, so the model needs a file");
    output_check(path, keep);
}

void save_model(bendfit_context *context, bendfit_model *model, const plan *p, const char *path)
{
    g_autofree char *metadata = plan_save(p);
    check(context, bendfit_set_metadata(context, model, metadata));
    if (path)
        check(context, bendfit_save(context, model, path));
}
