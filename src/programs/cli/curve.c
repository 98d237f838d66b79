/* bendfit curve */
#include "cli/commands.h"

static char *output;
static double max_error = NAN;
static int segments = G_MININT;
static gboolean smooth;

static void run(const arguments *args)
{
    bool by_count = segments != G_MININT;
    if ((by_count && (segments < 1 || !isnan(max_error))) || max_error < 0)
        die(EXIT_USAGE,
            "give either --max-error, which is not negative, or --segments, which is at least 1");
    if (args->columns.lags || args->columns.weight || args->columns.group)
        die(EXIT_USAGE, "a curve takes no --lags, --weight or --group");
    check_model_path(output, (const char *[]){args->operands[0], args->plot, ""});
    g_autoptr(bendfit_context) context = context_for(args, NULL, NULL);
    g_autoptr(dataset) set = read_for_fit(args, args->operands[0], false);
    const bendfit_data *data = &set->data;
    if (data->x.columns != 1 || data->y.columns != 1 || data->class_names)
        die(EXIT_USAGE,
            "a curve has one input and one target, both numbers; name them with --inputs and "
            "--target");

    g_autoptr(bendfit_model) kinked = NULL, smoothed = NULL;
    double started = seconds_now();
    check(context, bendfit_curve(context, data, isnan(max_error) ? 0 : max_error,
                                 by_count ? segments : 0, &kinked));
    progress_attach(context);
    if (smooth)
        check(context, bendfit_smooth(context, data, kinked, &smoothed));
    double seconds = seconds_now() - started;
    bendfit_model *model = smooth ? smoothed : kinked;
    save_model(context, model, set->plan, output);

    g_autoptr(json_t) description = describe_model(args, context, model);
    if (smooth)
        put_number(description, "max_error_with_kinks", bendfit_report_number(kinked, "max_error"));
    put_number(description, "seconds", seconds);
    print_description(args, model, description);
    if (args->plot)
        draw_model(args->plot, context, model, data);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("output", 'o', &output, "MODEL", "save the model in this file"),
    NUMBER_FLAG("max-error", &max_error,
                "the fewest segments within this error (default: 0, the exact curve)"),
    COUNT_FLAG("segments", &segments, "the least maximum error with this many segments"),
    SWITCH_FLAG("smooth", &smooth, "swap in sigmoids, and refine them by training"),
    {0}};

const command curve_command = {"curve",
                               "DATA",
                               "Draw a piecewise-linear curve through samples, as hard sigmoids.\n"
                               "wave.csv --max-error 0.01 -o wave.json",
                               flags,
                               run,
                               TABLE_FLAGS | COLUMN_FLAGS | MACHINE_FLAGS | JSON_FLAG | PLOT_FLAG};
