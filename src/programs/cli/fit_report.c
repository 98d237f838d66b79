/* What `fit` prints: a few lines, the details too, or JSON. */
#include "cli/commands.h"

typedef struct figures {
    const fitted *fit;
    const bendfit_model *baseline;        /* may be null */
    row_scores *used, *held_out, *tested; /* each may be null; `used` counts validation rows too */
    int64_t first_held;                   /* in a series, the first window that was held out */
    bool apart;                           /* the held-out rows never trained the model */
} figures;

/* The error of predicting each of these windows' values by the one before it. */
static double persistence(const bendfit_data *data, int64_t first, int64_t end)
{
    double squares = 0, weights = 0;
    for (int64_t i = first; i < end; i++) {
        double step = cell_at(&data->y, i, 0) - cell_at(&data->x, i, data->x.columns - 1);
        squares += weight_at(data, i) * step * step;
        weights += weight_at(data, i);
    }
    return squares / weights;
}

/* The latest windows are held out, not counting those of weight 0. */
static int64_t first_held_window(const bendfit_data *data, double held)
{
    int64_t first = data->x.rows;
    for (int64_t count = 0; (double)count < held && first > 0;)
        count += weight_at(data, --first) > 0;
    return first;
}

static void add_persistence(figures *f)
{
    const bendfit_data *data = &f->fit->set->data;
    f->first_held = first_held_window(data, f->held_out ? f->held_out->rows : 0);
    if (f->used)
        f->used->yesterday_mse = persistence(data, 0, f->apart ? f->first_held : data->x.rows);
    if (f->held_out)
        f->held_out->yesterday_mse = persistence(data, f->first_held, data->x.rows);
    if (f->tested)
        f->tested->yesterday_mse = persistence(&f->fit->test->data, 0, f->fit->test->data.x.rows);
}

/* Its date, or else its place. */
static char *first_held_value(const figures *f, bool by_line)
{
    const dataset *set = f->fit->set;
    const series *s = &set->series;
    int64_t cut = s->ends[f->first_held];
    char *date = series_date(s, s->times[cut]);
    return date      ? date
           : by_line ? g_strdup_printf("line %" PRId64, line_of_row(&set->rows.lines, s->rows[cut]))
                     : g_strdup_printf("row %" PRId64, s->rows[cut] + 1);
}

/* One line of the table of errors, and the same as named numbers. */
static void add_errors(const figures *f, json_t *report, json_t *errors, const char *name,
                       double count, const double mse[3])
{
    static const char *const prefixes[] = {"", "linear_", "same_as_yesterday_"};
    const bool shown[] = {true, !is_plain_linear(f->fit->model), f->fit->set->plan->lags > 0};
    const error_kind *kind = error_kind_of(bendfit_model_classified(f->fit->model));
    json_t *row = add_row(errors);
    put_text(row, "on", name);
    put_number(row, "rows", count);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *root = g_strconcat(prefixes[i], kind->key, NULL);
        g_autofree char *key = g_strconcat(prefixes[i], name, "_", kind->recorded, NULL);
        if (shown[i]) {
            put_number(row, root, kind->shown(mse[i]));
            put_number(report, key, mse[i]);
        }
    }
}

static void add_all_errors(const figures *f, json_t *report)
{
    const bendfit_model *model = f->fit->model;
    json_t *errors = json_array();
    add_errors(f, report, errors, "train", f->used->rows - (f->apart ? f->held_out->rows : 0),
               (double[]){recorded_error(model, "train"), recorded_error(f->baseline, "train"),
                          f->used->yesterday_mse});
    double linear = recorded_error(model, "linear_validation");
    if (f->held_out)
        add_errors(f, report, errors, "validation", f->held_out->rows,
                   (double[]){recorded_error(model, "validation"),
                              isnan(linear) ? recorded_error(f->baseline, "validation") : linear,
                              f->held_out->yesterday_mse});
    if (f->tested) {
        target_score all = pool_scores(f->tested);
        add_errors(f, report, errors, "test", f->tested->rows,
                   (double[]){all.mse, all.linear_mse, f->tested->yesterday_mse});
        if (bendfit_model_classified(model)) {
            put_number(report, "test_accuracy", f->tested->each->accuracy);
            put_number(report, "test_auc", f->tested->each->auc);
        } else {
            put_number(report, "test_worst_relative_error", all.worst_relative);
        }
    }
    json_object_set_new(report, "errors", errors);
}

static void add_series(const figures *f, json_t *report)
{
    const dataset *set = f->fit->set;
    put_number(report, "rows", (double)set->series.count);
    put_number(report, "windows", (double)set->data.x.rows);
    put_number(report, "windows_across_gaps", (double)set->series.broken);
    g_autofree char *from = f->held_out ? first_held_value(f, false) : NULL;
    put_text(report, "validation_from", from);
}

static void add_columns(const arguments *args, const fitted *fit, json_t *report)
{
    if (args->json) {
        json_t *inputs = json_array();
        for (const char *const *name = fit->set->data.input_names; *name; name++)
            json_array_append_new(inputs, json_string(*name));
        json_object_set_new(report, "inputs", inputs);
    }
    put_text(report, "left_out", *fit->left_out ? fit->left_out : NULL);
    put_number(report, "filled_rows", fit->set->filled > 0 ? (double)fit->set->filled : NAN);
    put_text(report, "missing_cells", *fit->missing ? fit->missing : NULL);
}

static void print_all(const arguments *args, const figures *f)
{
    const fitted *fit = f->fit;
    g_autoptr(json_t) report = describe_model(args, fit->context, fit->model);
    put_number(report, "seconds", fit->seconds);
    if (!bendfit_model_classified(fit->model))
        put_number(report,
                   args->json ? "worst_relative_error"
                   : f->apart ? "worst_relative_error_on_training_and_held-out_rows"
                              : "worst_relative_error_on_training_rows",
                   pool_scores(f->used).worst_relative);
    if (!is_plain_linear(fit->model))
        put_number(report, "linear_rank", bendfit_report_number(f->baseline, "rank"));
    if (fit->set->plan->lags)
        add_series(f, report);
    add_columns(args, fit, report);
    add_all_errors(f, report);
    if (args->json)
        put_wild_values(report, fit->set, fit->model);
    print_description(args, fit->model, report);
}

static void say_rows(const arguments *args, const figures *f)
{
    const dataset *set = f->fit->set;
    bool lagged = set->plan->lags > 0;
    int64_t used = count_used(&set->data);
    int64_t aside = (int64_t)fmax(0, bendfit_report_number(f->fit->model, "rows_set_aside"));
    int64_t lost = lagged ? set->series.broken : set->table->rows_read - set->data.x.rows;
    g_autoptr(GPtrArray) others = new_list();
    if (lost)
        add_item(others, "%" PRId64 " %s", lost, lagged ? "across gaps" : "with missing cells");
    if (aside)
        add_item(others, "%" PRId64 " set aside", aside);
    if (used + aside < set->data.x.rows)
        add_item(others, "%" PRId64 " of weight 0", set->data.x.rows - used - aside);
    g_autofree char *task = describe_task(args, set->plan);
    g_autofree char *list = list_briefly(others, VERBOSE_WIDTH);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Fitted %s, on %" PRId64, task, used);
    if (others->len)
        g_string_append_printf(text, " of %" PRId64, set->data.x.rows + lost);
    g_string_append_printf(text, " %s%s", lagged ? "window" : "row",
                           plural(set->data.x.rows + lost));
    if (others->len)
        g_string_append_printf(text, " (%s)", list);
    g_autofree char *from = lagged && f->held_out ? first_held_value(f, true) : NULL;
    say(args, "%s%s%s.", text->str, from ? "; held out from " : "", from ? from : "");
}

static void print_summary(const arguments *args, const figures *f)
{
    const fitted *fit = f->fit;
    g_autofree row_scores *left_out = recorded_scores(fit->model, "held-out", "leave_one_out");
    const row_scores *honest = f->tested ? f->tested : left_out;
    if (left_out)
        left_out->each->r2 = r_squared(left_out->each->mse, target_variance(&fit->set->data));
    say_rows(args, f);
    say_model(args, fit->model, fit->seconds);
    if (f->held_out)
        print_scores(args, fit->model, f->held_out, f->tested);
    else
        print_scores(args, fit->model, f->used, honest);
    if (!f->held_out && !honest)
        say(args, "No rows were held out, so this error flatters; see --validation and --test.");
    say_what_was_learnt(args, fit->context, fit->model);
    say_wild_values(args, fit->set, fit->model);
    say_findings(args, fit->model);
}

void report_fit(const arguments *args, const fitted *fit)
{
    const bendfit_model *model = fit->model;
    const bendfit_data *data = &fit->set->data;
    g_autoptr(json_t) options = facts_of(model, BENDFIT_OPTIONS);
    bool held = bendfit_report_number(model, "validation_rows") > 0;
    /* The automatic choice holds out rows of its own, and its model has trained on them too. */
    bool apart = held && json_object_get(options, "validation");
    bool training_shown = args->json || args->verbose || !held;
    bool baseline_shown =
        training_shown || fit->test || (apart && isnan(recorded_error(model, "linear_validation")));
    g_autoptr(bendfit_model) baseline =
        baseline_shown ? fit_baseline(args, model, data, fit->seconds) : NULL;

    g_autofree row_scores *held_out = held_out_scores(model, baseline);
    g_autofree row_scores *used =
        training_shown
            ? measure_scores(fit->context, model, held ? NULL : baseline, data, "training")
            : NULL;
    g_autofree row_scores *tested =
        fit->test ? measure_scores(fit->context, model, baseline, &fit->test->data, "test") : NULL;
    figures f = {fit, baseline, used, held_out, tested, .apart = apart && held_out};
    if (fit->set->plan->lags)
        add_persistence(&f);
    if (args->json)
        say_wild_values(args, fit->set, model);
    else
        print_summary(args, &f);
    if (args->verbose && !args->json)
        putchar('\n');
    if (used && (args->json || args->verbose))
        print_all(args, &f);
}
