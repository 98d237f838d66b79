/* Each target's error beside the baselines', and the table that people read them in. */
#include "cli/commands.h"

/* The short report's table has at most this many lines. */
enum { MOST_LINES = 4 };

static const target_score UNKNOWN = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

static row_scores *new_scores(const char *kind, double rows, int64_t targets)
{
    row_scores *s = g_malloc(sizeof *s + (size_t)targets * sizeof *s->each);
    *s = (row_scores){kind, rows, NAN, targets};
    for (int64_t k = 0; k < targets; k++)
        s->each[k] = UNKNOWN;
    return s;
}

double r_squared(double mse, double variance)
{
    return variance > 0 ? 1 - mse / variance : NAN;
}

double target_variance(const bendfit_data *data)
{
    double variance = 0;
    for (int64_t k = 0; k < data->y.columns; k++) {
        double total = 0, mean = 0, squares = 0;
        for (int64_t i = 0; i < data->y.rows; i++) {
            double weight = weight_at(data, i), step = cell_at(&data->y, i, k) - mean;
            if (weight == 0)
                continue;
            mean += step * weight / (total += weight);
            squares += weight * step * (cell_at(&data->y, i, k) - mean);
        }
        variance += squares / total / (double)data->y.columns;
    }
    return variance;
}

/* The report has one figure for all targets. */
static row_scores *pooled_scores(const char *kind, double rows, double mse, double linear_mse)
{
    row_scores *s = new_scores(kind, rows, 1);
    s->each->mse = mse;
    s->each->linear_mse = linear_mse;
    return s;
}

static row_scores *pooled_held_out(double rows, const bendfit_model *model,
                                   const bendfit_model *baseline)
{
    double linear = recorded_error(model, "linear_validation");
    row_scores *s = pooled_scores("held-out", rows, recorded_error(model, "validation"),
                                  isnan(linear) ? recorded_error(baseline, "validation") : linear);
    s->each->accuracy = bendfit_report_number(model, "validation_accuracy");
    s->each->linear_accuracy = isnan(linear)
                                   ? bendfit_report_number(baseline, "validation_accuracy")
                                   : bendfit_report_number(model, "linear_validation_accuracy");
    return s;
}

row_scores *held_out_scores(const bendfit_model *model, const bendfit_model *baseline)
{
    double rows = bendfit_report_number(model, "validation_rows");
    bendfit_matrix own = bendfit_target_errors(model), other = bendfit_target_errors(baseline);
    if (!(rows > 0))
        return NULL;
    if (own.rows == 0)
        return pooled_held_out(rows, model, baseline);
    row_scores *s = new_scores("held-out", rows, own.rows);
    for (int64_t k = 0; k < own.rows; k++) {
        double mse = cell_at(&own, k, 0), linear = cell_at(&own, k, 1),
               variance = cell_at(&own, k, 2);
        if (isnan(linear) && other.rows > 0)
            linear = cell_at(&other, k, 0);
        s->each[k] = (target_score){
            mse, r_squared(mse, variance), linear, r_squared(linear, variance), NAN, NAN, NAN, NAN};
    }
    return s;
}

row_scores *recorded_scores(const bendfit_model *model, const char *kind, const char *rows)
{
    double mse = recorded_error(model, rows);
    return isnan(mse) ? NULL : pooled_scores(kind, bendfit_report_number(model, "rows"), mse, NAN);
}

int64_t count_used(const bendfit_data *data)
{
    int64_t used = 0;
    for (int64_t i = 0; i < data->x.rows; i++)
        used += weight_at(data, i) > 0;
    return used;
}

static row_scores *measure_classes(bendfit_context *context, const bendfit_model *model,
                                   const bendfit_model *baseline, const bendfit_data *data,
                                   const char *kind)
{
    bendfit_class_errors own, linear = {NAN, NAN, NAN};
    check(context, bendfit_evaluate_classes(context, model, data, &own));
    if (baseline)
        check(context, bendfit_evaluate_classes(context, baseline, data, &linear));
    row_scores *s = pooled_scores(kind, (double)count_used(data), own.log_loss, linear.log_loss);
    s->each->accuracy = own.accuracy;
    s->each->linear_accuracy = linear.accuracy;
    s->each->auc = own.auc;
    return s;
}

row_scores *measure_scores(bendfit_context *context, const bendfit_model *model,
                           const bendfit_model *baseline, const bendfit_data *data,
                           const char *kind)
{
    if (bendfit_model_classified(model))
        return measure_classes(context, model, baseline, data, kind);
    int64_t targets = data->y.columns;
    g_autofree bendfit_errors *own = g_new(bendfit_errors, 2 * targets);
    bendfit_errors overall, *linear = own + targets;
    check(context, bendfit_evaluate(context, model, data, &overall, own));
    if (baseline)
        check(context, bendfit_evaluate(context, baseline, data, &overall, linear));
    row_scores *s = new_scores(kind, (double)count_used(data), targets);
    for (int64_t k = 0; k < targets; k++)
        s->each[k] = (target_score){own[k].mse,
                                    own[k].r2,
                                    baseline ? linear[k].mse : NAN,
                                    baseline ? linear[k].r2 : NAN,
                                    own[k].worst_relative,
                                    NAN,
                                    NAN,
                                    NAN};
    return s;
}

target_score pool_scores(const row_scores *s)
{
    target_score all = {0, NAN, 0, NAN, 0, NAN, NAN, NAN};
    for (int64_t k = 0; k < s->targets; k++) {
        all.mse += s->each[k].mse / (double)s->targets;
        all.linear_mse += s->each[k].linear_mse / (double)s->targets;
        all.worst_relative = fmax(all.worst_relative, s->each[k].worst_relative);
    }
    return all;
}

void put_r_squared(json_t *row, const char *key, double r2)
{
    /* Near 1, the digits after the nines are the ones that tell. */
    int decimals = (int)fmin(6, fmax(3, 1 - floor(log10(1 - r2))));
    g_autofree char *text = r2 < -1 ? plain_number(r2, 3) : g_strdup_printf("%.*f", decimals, r2);
    json_object_set_new(row, key, isfinite(r2) ? json_string(text) : json_null());
}

static const bendfit_column *target_of(const bendfit_model *model, int64_t k)
{
    return bendfit_model_column(model, bendfit_model_shape(model).inputs + k);
}

static void put_class_scores(json_t *line, const target_score *e, bool linear)
{
    put_number(line, "log loss", e->mse);
    put_r_squared(line, "accuracy", e->accuracy);
    put_r_squared(line, "auc", e->auc);
    put_number(line, "logistic log loss", linear ? NAN : e->linear_mse);
    put_r_squared(line, "logistic accuracy", linear ? NAN : e->linear_accuracy);
}

static void add_line(json_t *lines, const bendfit_model *model, const row_scores *s, int64_t k)
{
    const target_score *e = &s->each[k];
    const bendfit_column *target = target_of(model, k);
    const char *classified = bendfit_model_classified(model);
    bool pooled = s->targets < bendfit_model_shape(model).outputs, linear = is_plain_linear(model);
    g_autofree char *name = short_name(classified ? classified : pooled ? "all" : target->name);
    g_autofree char *on =
        g_strdup_printf("%.0f %s row%s", s->rows, s->kind, plural((int64_t)s->rows));
    g_autofree char *percent = plain_number(100 * e->worst_relative, 2);
    g_autofree char *worst = g_strconcat(percent, "%", NULL);
    json_t *line = add_row(lines);
    put_text(line, "target", name);
    put_text(line, "error on", on);
    if (classified) {
        put_class_scores(line, e, linear);
        return;
    }
    put_number(line, "rmse", sqrt(e->mse));
    put_r_squared(line, "R²", e->r2);
    put_number(line, "linear rmse", linear ? NAN : sqrt(e->linear_mse));
    put_r_squared(line, "linear R²", linear ? NAN : e->linear_r2);
    put_number(line, "same as yesterday rmse", sqrt(s->yesterday_mse));
    /* A relative error says nothing of a target that reaches 0. */
    bool relative = isfinite(e->worst_relative) && (target->low > 0 || target->high < 0);
    json_object_set_new(line, "worst error", relative ? json_string(worst) : json_null());
}

static void print_rest(const bendfit_model *model, const row_scores *s, int64_t first)
{
    int64_t worst = first;
    for (int64_t k = first; k < s->targets; k++)
        if (s->each[k].r2 < s->each[worst].r2 || isnan(s->each[worst].r2))
            worst = k;
    g_autofree char *name = short_name(target_of(model, worst)->name), *safe = printable(name);
    printf("and %" PRId64 " more target%s", s->targets - first, plural(s->targets - first));
    if (isfinite(s->each[worst].r2))
        printf(", of which %s has the least R² on %s rows, %.3f", safe, s->kind, s->each[worst].r2);
    putchar('\n');
}

void print_scores(const arguments *args, const bendfit_model *model, const row_scores *first,
                  const row_scores *second)
{
    const row_scores *const sets[] = {first, second};
    int64_t targets = MAX(first ? first->targets : 0, second ? second->targets : 0);
    int64_t shown = args->verbose ? VERBOSE_ROWS : MOST_LINES / (first && second ? 2 : 1);
    g_autoptr(json_t) lines = json_array();
    for (int64_t k = 0; k < MIN(shown, targets); k++)
        for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
            if (sets[i] && k < sets[i]->targets)
                add_line(lines, model, sets[i], k);
    drop_empty_columns(lines);
    print_table(stdout, lines);
    const row_scores *widest = first && first->targets == targets ? first : second;
    if (widest && targets > shown)
        print_rest(model, widest, shown);
}
