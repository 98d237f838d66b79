/* bendfit forecast: each prediction becomes the newest input of the next. */
#include "cli/commands.h"

enum { MOST_STEPS = 1000000, LIST_WIDTH = 70 };

/* Wild values are sought this far before the lags. A shorter series is filled up to the second. */
enum { LOOK_BACK = 1000, LEAST_LOOKED_AT = 40 };

static char *output;
static int steps = 1;

static void check_latest_run(const series *s, int lags, const char *name)
{
    int64_t run = MIN(s->count, 1);
    while (run < MIN(lags, s->count) && series_follows(s, s->count - run))
        run++;
    if (run < lags)
        die(EXIT_DATA, "%s ends with %" PRId64 " value%s without a gap, and the model needs %d",
            name, run, plural(run), lags);
}

/* Marks those of the values from `first` on that are far from all others. Where there are few,
 * values from the training range show what is usual. */
static bool *find_wild(const dataset *set, const bendfit_column *target, int64_t first)
{
    const series *s = &set->series;
    int64_t count = s->count - first, rows = MAX(count, LEAST_LOOKED_AT);
    g_autofree double *pairs = g_new(double, 2 * rows);
    for (int64_t i = 0; i < rows; i++) {
        pairs[2 * i] = (double)(i < count ? i : count - i - 1);
        pairs[2 * i + 1] = i < count
                               ? s->values[first + i]
                               : target->low + (target->high - target->low) * (double)(i - count) /
                                                   (double)(rows - count);
    }
    bendfit_data data = {{pairs, rows, 1, 2, 1},
                         {pairs + 1, rows, 1, 2, 1},
                         .input_names = (const char *[]){"(time)"},
                         .output_names = &target->name};
    g_autoptr(bendfit_model) look = look_for_wild_cells(
        &data, set->plan, field_at(set->plan, 0)->logarithm ? target->name : "");
    bendfit_matrix found = bendfit_wild_cells(look);
    bool *wild = g_new0(bool, rows);
    for (int64_t c = 0; c < found.rows && 2 * found.rows < count;
         c++) /* not if they are the rule */
        wild[(int64_t)cell_at(&found, c, 0)] = true;
    return wild;
}

static char *describe_value(const dataset *set, int64_t place)
{
    return describe_wild_value(set,
                               &(wild_value){place, set->plan->lags, set->series.values[place]});
}

/* A wild value would ruin every step, so the model's prediction of it takes its place. One within
 * the training range stays: the model was told to learn from such values. */
static void replace_wild_values(bendfit_context *context, const bendfit_model *model, dataset *set)
{
    series *s = &set->series;
    int64_t lags = set->plan->lags, first = MAX(0, s->count - lags - LOOK_BACK), sound = 0;
    const bendfit_column *target = bendfit_model_column(model, lags);
    g_autofree bool *wild = find_wild(set, target, first);
    g_autoptr(GPtrArray) replaced = new_list(), kept = new_list();
    for (int64_t i = first; i < s->count; i++, sound++) {
        sound = series_follows(s, i) ? sound : 0;
        if (!wild[i - first])
            continue;
        bool needed = i >= s->count - lags;
        bool learnt = s->values[i] >= target->low && s->values[i] <= target->high;
        if (needed)
            g_ptr_array_add(learnt ? kept : replaced, describe_value(set, i));
        if (learnt ||
            (sound >= lags && bendfit_predict_row(context, model, s->values + i - lags,
                                                  s->values + i, NULL, NULL) == BENDFIT_OK))
            continue;
        if (needed)
            die(EXIT_DATA,
                "%s, %s is far from all other values, and the forecast would start from it; mend "
                "it, or give the %" PRId64 " values before it too",
                set->table->name, (char *)replaced->pdata[replaced->len - 1], lags);
        sound = -1;
    }
    g_autofree char *gone = list_briefly(replaced, LIST_WIDTH),
                    *used = list_briefly(kept, LIST_WIDTH);
    if (replaced->len)
        note("Far from all other values, and so replaced by the model's prediction: %s.", gone);
    if (kept->len)
        note("Far from all other values, but used, since the model was fitted to such: %s.", used);
}

static void draw(const char *path, const series *s, const char *name, const double *forecast)
{
    double end = s->times[s->count - 1];
    g_autofree char *date = series_date(s, end);
    g_autofree char *label = g_strconcat("steps after ", date ? date : "the last value", NULL);
    figure *f = figure_new();
    panel *p = add_panel(f, "Forecast", label, name);
    trace *past = add_trace(p, "data", LINE),
          *future = add_trace(p, "forecast", steps > 60 ? LINE : MARKED_LINE);
    for (int64_t i = MAX(0, s->count - CLAMP(4 * steps, 120, 2000)); i < s->count; i++) {
        if (i > 0 && !series_follows(s, i))
            add_point(past, NAN, NAN);
        add_point(past, s->times[i] - end, s->values[i]);
    }
    for (int i = 0; i < steps; i += 1 + steps / 2000)
        add_point(future, i + 1, forecast[i]);
    figure_save(f, path);
}

static void write_forecast(const arguments *args, const series *s, const char *name,
                           const double *forecast)
{
    g_autoptr(json_t) result = json_pack("{s[]}", "forecast");
    json_t *rows = json_object_get(result, "forecast");
    for (int i = 0; i < steps; i++) {
        g_autofree char *date = series_date(s, s->times[s->count - 1] + i + 1);
        json_t *row = add_row(rows);
        if (date)
            put_text(row, strcmp(name, "date") == 0 ? "time" : "date", date);
        else
            put_number(row, strcmp(name, "step") == 0 ? "time" : "step", i + 1);
        put_number(row, name, forecast[i]);
    }
    FILE *out = output_open(output);
    if (args->json)
        print_json(out, result);
    else
        print_csv(out, rows);
    output_close(out);
}

static void run(const arguments *args)
{
    if (steps < 1 || steps > MOST_STEPS)
        die(EXIT_USAGE, "--steps takes a number from 1 to %d", MOST_STEPS);
    output_check(output, (const char *[]){args->operands[0], args->operands[1], args->plot, ""});
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(plan) columns = plan_of(args, model);
    int lags = columns->lags;
    if (lags == 0)
        die(EXIT_DATA, "%s is not the model of a series; fit one with --lags", args->operands[0]);
    g_autoptr(dataset) set = read_by_plan(args, columns, args->operands[1]);
    const series *s = &set->series;
    check_latest_run(s, lags, set->table->name);
    replace_wild_values(context, model, set);

    g_autofree double *values = g_new(double, lags + steps);
    memcpy(values, s->values + s->count - lags, (size_t)lags * sizeof *values);
    for (int i = 0; i < steps; i++)
        if (bendfit_predict_row(context, model, values + i, values + i + lags, NULL, NULL) !=
            BENDFIT_OK)
            die(EXIT_DATA, "the forecast runs away by step %d: %s", i + 1, bendfit_error(context));
    write_forecast(args, s, field_at(columns, 0)->name, values + lags);
    if (args->plot)
        draw(args->plot, s, field_at(columns, 0)->name, values + lags);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("output", 'o', &output, "FILE", "write to this file"),
    COUNT_FLAG("steps", &steps, "how many values to add (default: 1)"),
    {0}};

const command forecast_command = {"forecast",
                                  "MODEL DATA",
                                  "Continue a time series, as CSV.\n"
                                  "model.json sales.csv --steps 12",
                                  flags,
                                  run,
                                  TABLE_FLAGS | JSON_FLAG | PLOT_FLAG};
