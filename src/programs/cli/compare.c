/* bendfit compare: the three families on the same folds. */
#include "cli/commands.h"

enum { MOST_FAMILIES = 3 };

/* A kernel model has only the squared loss. The list ends with null. */
static const char *const *families_for(const arguments *args, const dataset *set)
{
    static const char *const all[] = {"linear", "kernel", "network", NULL};
    static const char *const fewer[] = {"linear", "network", NULL};
    const char *loss = args->options[option_index("loss")];
    return plan_classes(set->plan) || (loss && g_ascii_strcasecmp(loss, "squared") != 0) ? fewer
                                                                                         : all;
}

/* Each family gets the options that it can use. */
static bool score_family(const arguments *args, const dataset *set, const char *family,
                         bendfit_score *score)
{
    g_autoptr(bendfit_context) context = context_for(args, set->plan, NULL);
    bendfit_option option;
    for (int i = 0; bendfit_option_at(i, &option); i++)
        if (!strstr(option.models, family))
            check(context, bendfit_set(context, option.name, NULL));
    check(context, bendfit_set(context, "model", family));
    bendfit_status status = BENDFIT_OK;
    if (!cross_validate(args, context, set, score, &status))
        return false;
    check(context, status);
    return true;
}

static void draw(const char *path, const char *const *families, const error_kind *kind,
                 const bendfit_score *scores, int count)
{
    figure *f = figure_new();
    panel *p = add_panel(f, "Error, with its standard error", "", kind->axis);
    p->log_y = true;
    trace *held_out = add_trace(p, "held out", DOTS), *train = add_trace(p, "training", DOTS);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(p->names, g_strdup(families[i]));
        add_point_with_error(held_out, i, kind->shown(scores[i].held_out_mse),
                             standard_error(kind, &scores[i]));
        add_point(train, i + 0.1, kind->shown(scores[i].train_mse));
    }
    figure_save(f, path);
}

static void run(const arguments *args)
{
    if (args->options[option_index("model")])
        die(EXIT_USAGE, "compare takes no --model");
    g_autoptr(dataset) set = begin_study(args, leaves_choice(args));
    g_autoptr(json_t) result = json_pack("{si s[]}", "folds", args->folds, "models");
    const char *const *families = families_for(args, set);
    const error_kind *kind = error_kind_of(plan_classes(set->plan));
    double part = 1.0 / (g_strv_length((char **)families) - 1); /* the first takes no time */
    bendfit_score scores[MOST_FAMILIES];
    int count = 0;
    for (; families[count]; count++) {
        progress_part(families[count], count ? (count - 1) * part : 0, count ? part : 0);
        if (!score_family(args, set, families[count], &scores[count]))
            break;
        json_t *row = add_row(json_object_get(result, "models"));
        put_text(row, "model", families[count]);
        put_score(row, kind, &scores[count]);
    }
    int64_t simplest = bendfit_simplest(scores, count);
    put_text(result, "simplest_within_one_standard_error",
             simplest < 0 ? NULL : families[simplest]);
    g_autoptr(GPtrArray) unfinished = new_list();
    for (int i = count; families[i]; i++)
        add_item(unfinished, "%s", families[i]);
    print_study(args, set, result, "models", unfinished);
    if (simplest >= 0 && count > 1 && !args->json && !args->csv)
        say(args, "The simplest within one standard error (±) of the best: %s.",
            families[simplest]);
    if (args->plot)
        draw(args->plot, families, kind, scores, count);
}

const command compare_command = {"compare",
                                 "DATA",
                                 "Score a linear, a kernel and a network model on the same folds.\n"
                                 "houses.csv --target price --time-limit 60",
                                 NULL,
                                 run,
                                 STUDY_FLAGS};
