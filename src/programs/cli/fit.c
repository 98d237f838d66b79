/* bendfit fit */
#include "cli/commands.h"

static char *output, *resume, *test;

static dataset *read_resumed(const arguments *args, const bendfit_model *start)
{
    const column_flags *c = &args->columns;
    g_autoptr(plan) p = plan_of(args, start);
    p->averages = p->incomplete == FILL; /* no other fit takes a NaN */
    dataset *set = with_windows(read_by_plan(args, p, args->operands[0]));
    if (c->targets || c->inputs || c->ignored || c->categories || c->logarithms || c->weight ||
        c->group || c->derivatives || c->lags) {
        /* The first command may be repeated as it was, with --resume added. */
        g_autoptr(plan) asked = choose_plan(args, set->table);
        if (!plan_agrees(asked, set->plan))
            die(EXIT_USAGE,
                "a resumed fit uses the columns of its model, and these flags name others");
    }
    return set;
}

static void say_how_it_ended(const bendfit_model *model)
{
    output_close(stdout); /* so that this follows the report, where both go to one file */
    const char *stop = !was_stopped(model) ? ""
                       : interrupted()     ? "Interrupted: this is the best model so far. "
                                           : "The time ran out: this is the best model so far. ";
    if (output)
        note("%sSaved the model in %s.", stop, output);
    else
        note("%sThe model was not saved; -o FILE saves it.", stop);
}

static void run(const arguments *args)
{
    check_model_path(output, (const char *[]){args->operands[0], test, args->plot, ""});
    output_check(args->plot, (const char *[]){test, resume, ""});
    g_autoptr(bendfit_context) reader = context_for(args, NULL, NULL);
    g_autoptr(bendfit_model) start = resume ? load_model(reader, resume) : NULL;
    g_autoptr(dataset) set = start ? read_resumed(args, start)
                                   : read_for_fit(args, args->operands[0], leaves_choice(args));
    /* Reading the test rows by the same plan resets both. */
    g_autofree char *left_out = list_briefly(set->plan->left_out, VERBOSE_WIDTH);
    g_autofree char *missing = plan_describe_missing(set->plan, VERBOSE_WIDTH);
    g_autoptr(dataset) tested = test ? with_windows(read_by_plan(args, set->plan, test)) : NULL;
    g_autoptr(bendfit_context) context = context_for(args, set->plan, NULL);
    const bendfit_data *data = &set->data;
    if (bendfit_get_platform(context).warning)
        note("Note: %s.", bendfit_get_platform(context).warning);

    g_autoptr(bendfit_model) model = NULL;
    progress_attach(context);
    double started = seconds_now();
    const bendfit_derivatives *derivatives = set->derivatives.names ? &set->derivatives : NULL;
    check(context, bendfit_fit_with_derivatives(context, data, derivatives, start, &model));
    double seconds = seconds_now() - started;
    bendfit_on_progress(context, NULL, NULL); /* a stop must not cut the report short */
    check(context, bendfit_set(context, "incomplete", "fill")); /* as load_model does */
    check(context, bendfit_diagnose(context, model, data));
    save_model(context, model, set->plan, output);
    set_wild_rows_aside(set, model);
    report_fit(args, &(fitted){context, model, set, tested, left_out, missing, seconds});
    say_how_it_ended(model);
    if (args->plot)
        draw_model(args->plot, context, model, data);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("output", 'o', &output, "MODEL", "save the model in this file"),
    TEXT_FLAG("test", 0, &test, "FILE", "also score these rows, which guide no choice"),
    TEXT_FLAG("resume", 0, &resume, "MODEL", "go on training this network, for --epochs more"),
    {0}};

const command fit_command = {"fit",
                             "DATA",
                             "Fit a model, and print its error beside the linear baseline's.\n"
                             "houses.csv --target price -o model.json",
                             flags,
                             run,
                             TABLE_FLAGS | COLUMN_FLAGS | DERIVATIVES_FLAG | FIT_FLAGS |
                                 VERBOSE_FLAG | JSON_FLAG | PLOT_FLAG};
