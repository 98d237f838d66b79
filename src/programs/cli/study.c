/* What compare and sweep share: cross-validation within one time limit, and its table. */
#include "cli/commands.h"

enum { LIST_WIDTH = 70 };

/* The library never sees the limit, or it would score fits that were cut short. */
static double take_time_limit(const arguments *args)
{
    const char *limit = args->options[option_index("time-limit")];
    if (limit && strchr(limit, ','))
        die(EXIT_USAGE, "--time-limit takes one number here, for the whole command");
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_set(context, "time-limit", limit));
    return limit ? g_ascii_strtod(limit, NULL) : INFINITY;
}

dataset *begin_study(const arguments *args, bool automatic)
{
    progress_begin(NULL, take_time_limit(args));
    return read_for_fit(args, args->operands[0], automatic);
}

bool cross_validate(const arguments *args, bendfit_context *context, const dataset *set,
                    bendfit_score *score, bendfit_status *status)
{
    if (stop_wanted())
        return false;
    check(context, bendfit_set(context, "time-limit", NULL));
    progress_attach(context);
    *status = bendfit_cross_validate(context, &set->data, args->folds, score);
    return !stop_wanted() || (*status == BENDFIT_OK && !isnan(score->held_out_mse));
}

double standard_error(const error_kind *kind, const bendfit_score *score)
{
    if (kind->shown != sqrt)
        return score->standard_error;
    return score->held_out_mse == 0 ? 0 : score->standard_error / (2 * sqrt(score->held_out_mse));
}

void put_score(json_t *row, const error_kind *kind, const bendfit_score *score)
{
    g_autofree char *train = g_strconcat("train_", kind->key, NULL);
    g_autofree char *held_out = g_strconcat("held_out_", kind->key, NULL);
    put_number(row, "parameters", round(score->parameters));
    put_number(row, train, kind->shown(score->train_mse));
    put_number(row, held_out, kind->shown(score->held_out_mse));
    put_number(row, "standard_error", standard_error(kind, score));
    put_number(row, "updates", round(score->updates));
    put_number(row, "seconds", score->seconds);
}

static json_t *for_people(const arguments *args, json_t *row, bool classes, double variance)
{
    g_autofree char *train = g_strconcat("training ", error_kind_of(classes)->words, NULL);
    g_autofree char *held_out = g_strconcat("held-out ", error_kind_of(classes)->words, NULL);
    json_t *shown = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach (row, key, value) {
        if (g_str_has_prefix(key, "held_out_")) {
            double rmse = json_is_number(value) ? json_number_value(value) : NAN;
            json_object_set(shown, held_out, value);
            json_object_set(shown, "±", json_object_get(row, "standard_error"));
            if (!classes)
                put_r_squared(shown, "R²", r_squared(rmse * rmse, variance));
        } else if (g_str_has_prefix(key, "train_")) {
            if (args->verbose)
                json_object_set(shown, train, value);
        } else if (strcmp(key, "seconds") == 0) {
            json_object_set(shown, "seconds a fit", value);
        } else if (strcmp(key, "standard_error") != 0 &&
                   (args->verbose || strcmp(key, "updates") != 0)) {
            json_object_set(shown, key, value);
        }
    }
    return shown;
}

static void print_for_people(const arguments *args, const dataset *set, const json_t *result,
                             const json_t *rows)
{
    g_autofree char *task = describe_task(args, set->plan);
    const char *solver = json_string_value(json_object_get(result, "solver"));
    say(args, "Fitted %s%s%s, on %" PRId64 " %s in %d folds%s.", task, solver ? " by " : "",
        solver ? solver : "", count_used(&set->data), set->plan->lags ? "windows" : "rows",
        args->folds, set->data.y.columns > 1 ? "; errors are over all targets" : "");
    g_autoptr(json_t) lines = json_array();
    double variance = target_variance(&set->data);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append_new(
            lines, for_people(args, json_array_get(rows, i), plan_classes(set->plan), variance));
    print_table(stdout, lines);
}

/* A point's label may have commas of its own. */
static void say_unfinished(const arguments *args, const GPtrArray *unfinished)
{
    g_autoptr(GPtrArray) labels = new_list();
    for (unsigned i = 0; i < unfinished->len; i++)
        add_item(labels, strchr(unfinished->pdata[i], ',') ? "(%s)" : "%s",
                 (char *)unfinished->pdata[i]);
    g_autofree char *list = list_briefly(labels, LIST_WIDTH);
    say(args, "%s. Not finished: %s.", interrupted() ? "Interrupted" : "The time ran out", list);
}

void print_study(const arguments *args, const dataset *set, json_t *result, const char *member,
                 const GPtrArray *unfinished)
{
    g_autofree char *logarithms = logarithm_names(set->plan);
    g_autoptr(bendfit_model) look = look_for_wild_cells(&set->data, set->plan, logarithms);
    json_t *names = json_array();
    for (unsigned i = 0; i < unfinished->len; i++)
        json_array_append_new(names, json_string(unfinished->pdata[i]));
    json_object_set_new(result, "unfinished", names);
    put_wild_values(result, set, look);
    if (args->json || args->csv)
        print_result(args, result, member);
    else if (json_array_size(json_object_get(result, member)) > 0)
        print_for_people(args, set, result, json_object_get(result, member));
    say_wild_values(args, set, look);
    if (unfinished->len)
        say_unfinished(args, unfinished);
}
