/* bendfit fit */
#include "cli/commands.h"

static char *output, *resume, *test;

typedef struct fitted {
    bendfit_context *context;
    const bendfit_model *model, *baseline; /* the baseline may be null */
    const dataset *set;
    json_t *report, *errors;
} fitted;

/* A plain linear fit with the model's own split and logarithms; null if the model is that. */
static bendfit_model *fit_baseline(const arguments *args, const bendfit_model *model,
                                   const bendfit_data *data)
{
    static const char *const shared[] = {"log", "validation", "split", "seed", NULL};
    bendfit_shape shape = bendfit_model_shape(model);
    if (g_strcmp0(shape.basis, "poly") == 0 && shape.order == 1)
        return NULL;
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_set(context, "model", "linear"));
    check(context, bendfit_set(context, "threads", args->options[option_index("threads")]));
    const bendfit_fact *option = NULL;
    for (int i = 0; (option = bendfit_model_fact(model, BENDFIT_OPTIONS, i)); i++)
        if (g_strv_contains(shared, option->name))
            check(context, bendfit_set(context, option->name, option->text));
    bendfit_model *baseline = NULL;
    if (bendfit_fit(context, data, &baseline) != BENDFIT_OK)
        note("There is no linear baseline: %s.", bendfit_error(context));
    return baseline;
}

/* The error of predicting each of these windows' values by the one before it. */
static double persistence(const bendfit_data *data, int64_t first, int64_t count)
{
    double squares = 0, weights = 0;
    for (int64_t i = first; i < first + count; i++) {
        const double *value = data->y.data + i * data->y.row_stride;
        double weight = data->weights ? data->weights[i] : 1;
        squares += weight * (value[0] - value[-1]) * (value[0] - value[-1]);
        weights += weight;
    }
    return squares / weights;
}

/* One line of the table of errors, and the same as named numbers. */
static void add_errors(const fitted *f, const char *name, double count, double mse,
                       double linear_mse, double last_value_mse)
{
    json_t *row = add_row(f->errors);
    put_text(row, "on", name);
    put_number(row, "rows", count);
    const struct {
        bool shown;
        const char *prefix;
        double mse;
    } sides[] = {{true, "", mse},
                 {f->baseline != NULL, "linear_", linear_mse},
                 {f->set->plan->lags > 0, "same_as_yesterday_", last_value_mse}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        g_autofree char *root = g_strconcat(sides[i].prefix, "rmse", NULL);
        g_autofree char *key = g_strconcat(sides[i].prefix, name, "_mse", NULL);
        if (sides[i].shown) {
            put_number(row, root, sqrt(sides[i].mse));
            put_number(f->report, key, sides[i].mse);
        }
    }
}

static void add_fit_errors(const fitted *f)
{
    const bendfit_data *data = &f->set->data;
    bool lagged = f->set->plan->lags > 0;
    double held = bendfit_report_number(f->model, "validation_rows"),
           linear = bendfit_report_number(f->model, "linear_validation_mse");
    int64_t rows = data->x.rows, later = isnan(held) ? 0 : (int64_t)held;
    /* The automatic choice holds out rows of its own, and its model has trained on them too. */
    g_autoptr(json_t) options = facts_of(f->model, BENDFIT_OPTIONS);
    int64_t trained = json_object_get(options, "validation") && !isnan(held) ? rows - later : rows;
    add_errors(f, "train", (double)trained, bendfit_report_number(f->model, "train_mse"),
               bendfit_report_number(f->baseline, "train_mse"),
               lagged ? persistence(data, 0, trained) : NAN);
    if (later > 0)
        add_errors(f, "validation", held, bendfit_report_number(f->model, "validation_mse"),
                   isnan(linear) ? bendfit_report_number(f->baseline, "validation_mse") : linear,
                   lagged ? persistence(data, rows - later, later) : NAN);
}

static void add_test_errors(const fitted *f, const dataset *set)
{
    const bendfit_data *data = &set->data;
    bendfit_errors errors, linear = {.mse = NAN};
    check(f->context, bendfit_evaluate(f->context, f->model, data, &errors, NULL));
    if (f->baseline)
        check(f->context, bendfit_evaluate(f->context, f->baseline, data, &linear, NULL));
    add_errors(f, "test", (double)data->x.rows, errors.mse, linear.mse,
               set->plan->lags ? persistence(data, 0, data->x.rows) : NAN);
}

static void add_series(const fitted *f)
{
    const series *s = &f->set->series;
    double held = bendfit_report_number(f->model, "validation_rows");
    put_number(f->report, "rows", (double)s->count);
    put_number(f->report, "windows", (double)f->set->data.x.rows);
    put_number(f->report, "windows_across_gaps", (double)s->broken);
    if (isnan(held))
        return;
    int64_t cut = s->ends[f->set->data.x.rows - (int64_t)held];
    g_autofree char *date = series_date(s, s->times[cut]);
    g_autofree char *row = g_strdup_printf("row %" PRId64, s->rows[cut] + 1);
    put_text(f->report, "validation_from", date ? date : row);
}

static void report(const arguments *args, fitted f, const dataset *tested, double seconds)
{
    g_autoptr(json_t) description = f.report = describe_model(f.context, f.model);
    bendfit_errors errors;
    check(f.context, bendfit_evaluate(f.context, f.model, &f.set->data, &errors, NULL));
    put_number(description, "seconds", seconds);
    put_number(description, "worst_relative_error", errors.worst_relative);
    if (f.baseline)
        put_number(description, "linear_rank", bendfit_report_number(f.baseline, "rank"));
    if (f.set->plan->lags)
        add_series(&f);
    f.errors = json_array();
    add_fit_errors(&f);
    if (tested)
        add_test_errors(&f, tested);
    json_object_set_new(description, "errors", f.errors);
    print_description(args, f.model, description);
}

static dataset *read_resumed(const arguments *args, const bendfit_model *start)
{
    const column_flags *c = &args->columns;
    dataset *set = read_for_model(args, start, args->operands[0]);
    if (c->targets || c->inputs || c->ignored || c->categories || c->logarithms || c->weight ||
        c->group || c->lags) {
        /* The first command may be repeated as it was, with --resume added. */
        g_autoptr(plan) asked = plan_choose(&set->table->dialect, c, &fatal);
        if (!plan_agrees(asked, set->plan))
            die(EXIT_USAGE,
                "a resumed fit uses the columns of its model, and these flags name others");
    }
    return set;
}

static void say_how_it_ended(const bendfit_model *model)
{
    if (g_strcmp0(bendfit_report_text(model, "stop"), "cancelled") == 0)
        note("Interrupted: this is the best model so far.");
    if (output)
        note("Saved the model in %s.", output);
    else
        note("The model was not saved; -o FILE saves it.");
}

static void run(const arguments *args)
{
    check_model_path(output, (const char *[]){args->operands[0], test, args->plot, ""});
    output_check(args->plot, (const char *[]){test, resume, ""});
    g_autoptr(bendfit_context) reader = context_for(args, NULL, NULL);
    g_autoptr(bendfit_model) start = resume ? load_model(reader, resume) : NULL;
    g_autoptr(dataset) set =
        start ? read_resumed(args, start) : read_for_fit(args, args->operands[0]);
    g_autoptr(dataset) tested = test ? with_windows(read_by_plan(args, set->plan, test)) : NULL;
    g_autoptr(bendfit_context) context = context_for(args, set->plan, NULL);
    const bendfit_data *data = &set->data;
    if (bendfit_get_platform(context).warning)
        note("Note: %s.", bendfit_get_platform(context).warning);

    g_autoptr(bendfit_model) model = NULL;
    progress_attach(context);
    double started = seconds_now();
    check(context, start ? bendfit_fit_from(context, data, start, &model)
                         : bendfit_fit(context, data, &model));
    double seconds = seconds_now() - started;
    check(context, bendfit_diagnose(context, model, data));
    save_model(context, model, set->plan, output);
    say_how_it_ended(model);

    g_autoptr(bendfit_model) baseline = fit_baseline(args, model, data);
    report(args, (fitted){.context = context, .model = model, .baseline = baseline, .set = set},
           tested, seconds);
    if (args->plot)
        draw_model(args->plot, context, model, data);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("output", 'o', &output, "MODEL", "save the model in this file"),
    TEXT_FLAG("test", 0, &test, "FILE", "also score these rows, which guide no choice"),
    TEXT_FLAG("resume", 0, &resume, "MODEL", "go on training this network, for --epochs more"),
    {0}};

const command fit_command = {
    "fit", "DATA", "Fit a model, and print its error beside the linear baseline's.",
    flags, run,    TABLE_FLAGS | COLUMN_FLAGS | FIT_FLAGS | JSON_FLAG | PLOT_FLAG};
