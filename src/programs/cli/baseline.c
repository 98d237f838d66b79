/* The linear model that a fit is set beside, if there is time for it. */
#include "cli/commands.h"

/* Multiplications a second of a least-squares solution, on two cores. */
static const double SPEED = 5e9;

/* Without a time limit it may take this long, or as long as the fit did. */
static const double USUAL_SECONDS = 5;

/* After a stop, it may take this long to keep the baseline's numbers in the JSON. */
static const double INSTANT = 0.2;

/* The passes over the rows, forward and back, in which a logistic model usually converges. */
static const double LOGISTIC_PASSES = 400;

bool is_plain_linear(const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    return g_strcmp0(shape.basis, "poly") == 0 && shape.order == 1;
}

/* A QR factorisation of the rows, an SVD of its triangle, and both applied to the targets; or
 * for classes, a descent. */
static double expected_seconds(const bendfit_data *data)
{
    double rows = (double)data->x.rows, terms = (double)data->x.columns + 1;
    double rank = fmin(rows, terms);
    double classes = 0;
    for (const char *const *name = data->class_names; name && *name; name++)
        classes++;
    if (classes > 0)
        return LOGISTIC_PASSES * rows * (terms + 50) * (classes + 8) / SPEED;
    return (rows * terms * (rank + (double)data->y.columns) + 3 * rank * rank * rank) / SPEED;
}

static double seconds_allowed(const arguments *args, const bendfit_model *model, double spent)
{
    const char *limit = args->options[option_index("time-limit")];
    double left = was_stopped(model) || interrupted() ? 0
                  : limit                             ? g_ascii_strtod(limit, NULL) - spent
                                                      : INFINITY;
    return fmax(left, args->json ? INSTANT : 0);
}

bendfit_model *fit_baseline(const arguments *args, const bendfit_model *model,
                            const bendfit_data *data, double spent)
{
    static const char *const shared[] = {"loss", "log",        "validation", "split",
                                         "seed", "incomplete", NULL};
    double allowed = seconds_allowed(args, model, spent), expected = expected_seconds(data);
    if (is_plain_linear(model) || allowed == 0)
        return NULL;
    if (expected > fmin(allowed, fmax(USUAL_SECONDS, spent))) {
        note("Skipped the linear baseline, which would take about %.0f s; --model linear fits it.",
             ceil(expected));
        return NULL;
    }
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_set(context, "model", "linear"));
    check(context, bendfit_set(context, "threads", args->options[option_index("threads")]));
    int64_t count = 0;
    const bendfit_category *categories = bendfit_model_categories(model, &count);
    check(context, bendfit_set_categories(context, categories, count));
    const bendfit_fact *option = NULL;
    for (int i = 0; (option = bendfit_model_fact(model, BENDFIT_OPTIONS, i)); i++)
        if (g_strv_contains(shared, option->name))
            check(context, bendfit_set(context, option->name, option->text));
    if (expected > INSTANT) {
        progress_begin("baseline", allowed);
        progress_attach(context);
    }
    g_autoptr(bendfit_model) baseline = NULL;
    bendfit_status status = bendfit_fit(context, data, &baseline);
    if (status == BENDFIT_OK && !was_stopped(baseline))
        return g_steal_pointer(&baseline);
    note("There is no linear baseline: %s.",
         status == BENDFIT_OK ? "it was stopped" : bendfit_error(context));
    return NULL;
}
