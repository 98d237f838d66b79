/* bendfit compare: the three families on the same folds. */
#include "cli/commands.h"

static const char *const FAMILIES[] = {"linear", "kernel", "network"};
enum { COUNT = G_N_ELEMENTS(FAMILIES) };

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

static void draw(const char *path, const bendfit_score *scores, int count)
{
    figure *f = figure_new();
    panel *p = add_panel(f, "Error, with its standard error", "", "RMSE");
    p->log_y = true;
    trace *held_out = add_trace(p, "held out", DOTS), *train = add_trace(p, "training", DOTS);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(p->names, g_strdup(FAMILIES[i]));
        add_point_with_error(held_out, i, sqrt(scores[i].held_out_mse),
                             rmse_standard_error(&scores[i]));
        add_point(train, i + 0.1, sqrt(scores[i].train_mse));
    }
    figure_save(f, path);
}

static void run(const arguments *args)
{
    if (args->options[option_index("model")])
        die(EXIT_USAGE, "compare takes no --model");
    g_autoptr(dataset) set = begin_study(args, leaves_choice(args));
    g_autoptr(json_t) result = json_pack("{si s[]}", "folds", args->folds, "models");
    bendfit_score scores[COUNT];
    int count = 0;
    for (; count < COUNT; count++) {
        progress_part(FAMILIES[count], count ? (count - 1) / 2.0 : 0, count ? 0.5 : 0);
        if (!score_family(args, set, FAMILIES[count], &scores[count]))
            break;
        json_t *row = add_row(json_object_get(result, "models"));
        put_text(row, "model", FAMILIES[count]);
        put_score(row, &scores[count]);
    }
    int64_t simplest = bendfit_simplest(scores, count);
    put_text(result, "simplest_within_one_standard_error",
             simplest < 0 ? NULL : FAMILIES[simplest]);
    g_autoptr(GPtrArray) unfinished = new_list();
    for (int i = count; i < COUNT; i++)
        add_item(unfinished, "%s", FAMILIES[i]);
    print_study(args, set, result, "models", unfinished);
    if (simplest >= 0 && count > 1 && !args->json && !args->csv)
        say(args, "The simplest within one standard error (±) of the best: %s.",
            FAMILIES[simplest]);
    if (args->plot)
        draw(args->plot, scores, count);
}

const command compare_command = {"compare",
                                 "DATA",
                                 "Score a linear, a kernel and a network model on the same folds.\n"
                                 "houses.csv --target price --time-limit 60",
                                 NULL,
                                 run,
                                 STUDY_FLAGS};
