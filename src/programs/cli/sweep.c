/* bendfit sweep: every combination of the options' lists, on the same folds. */
#include "cli/commands.h"

enum { MOST_POINTS = 10000 };

typedef struct grid {
    int axes, points;
    const char *names[MAX_OPTIONS + 1];
    char **values[MAX_OPTIONS];
    int hidden; /* which axis, or -1 */
    bendfit_score *scores;
    const error_kind *kind;
} grid;

static void add_axis(grid *g, const char *name, const char *list)
{
    g->hidden = strcmp(name, "hidden") == 0 ? g->axes : g->hidden;
    g->names[g->axes] = name;
    g->values[g->axes] = g_strsplit(list, ",", -1);
    if ((double)g->points * g_strv_length(g->values[g->axes]) > MOST_POINTS)
        die(EXIT_USAGE, "the lists make more than the limit of %d combinations", MOST_POINTS);
    g->points *= (int)g_strv_length(g->values[g->axes++]);
}

static grid read_grid(const arguments *args)
{
    grid g = {.points = 1, .hidden = -1};
    bendfit_option option;
    for (int i = 0; bendfit_option_at(i, &option); i++)
        if (args->options[i] && strchr(args->options[i], ','))
            add_axis(&g, option.name, args->options[i]);
    const char *hidden = args->options[option_index("hidden")];
    if (g.axes == 0)
        add_axis(&g, "hidden", hidden ? hidden : "1,3,10,30,100");
    g.scores = g_new0(bendfit_score, g.points);
    return g;
}

/* The last axis changes fastest. */
static int index_on(const grid *g, int axis, int point)
{
    for (int later = g->axes - 1; later > axis; later--)
        point /= (int)g_strv_length(g->values[later]);
    return point % (int)g_strv_length(g->values[axis]);
}

static const char *value_on(const grid *g, int axis, int point)
{
    return g->values[axis][index_on(g, axis, point)];
}

static void set_point(bendfit_context *context, const grid *g, int point)
{
    for (int axis = 0; axis < g->axes; axis++)
        check(context, bendfit_set(context, g->names[axis], value_on(g, axis, point)));
}

/* The automatic choice would differ from point to point, so one solver serves them all. */
static const char *choose_solver(const arguments *args)
{
    const char *model = args->options[option_index("model")];
    if (args->options[option_index("solver")] || args->options[option_index("effort")] ||
        args->options[option_index("max-error")] || (model && strcmp(model, "network") != 0))
        return NULL;
    if (args->options[option_index("momentum")])
        return "sgd";
    static const char *const stochastic[] = {"batch-size", "learning-rate", "schedule", "shuffle"};
    for (size_t i = 0; i < G_N_ELEMENTS(stochastic); i++)
        if (args->options[option_index(stochastic[i])])
            return "adam";
    return "lbfgs";
}

/* The values on all axes but one. */
static char *label_of(const grid *g, int point, int skipped)
{
    GString *label = g_string_new(NULL);
    for (int axis = 0; axis < g->axes; axis++)
        if (axis != skipped)
            g_string_append_printf(label, "%s%s %s", label->len ? ", " : "", g->names[axis],
                                   value_on(g, axis, point));
    return g_string_free(label, FALSE);
}

/* Afterwards the grid has only the points that were finished. */
static json_t *score_points(const arguments *args, bendfit_context *context, grid *g,
                            const dataset *set, GPtrArray *unfinished)
{
    json_t *rows = json_array();
    for (int point = 0; point < g->points; point++) {
        bendfit_score *score = &g->scores[point];
        set_point(context, g, point);
        progress_part("sweep", (double)point / g->points, 1.0 / g->points);
        bendfit_status status = BENDFIT_OK;
        if (!cross_validate(args, context, set, score, &status)) {
            for (int later = point; later < g->points; later++)
                g_ptr_array_add(unfinished, label_of(g, later, -1));
            g->points = point;
            break;
        }
        if (status == BENDFIT_ERROR_DIVERGED) {
            g_autofree char *label = label_of(g, point, -1);
            note("At %s: %s.", label, bendfit_error(context));
            *score = (bendfit_score){NAN, NAN, NAN, NAN, NAN, NAN};
        } else {
            check(context, status);
        }
        json_t *row = add_row(rows);
        for (int axis = 0; axis < g->axes; axis++) {
            char *end = NULL;
            g_autofree char *key = g_strdelimit(g_strdup(g->names[axis]), "-", '_');
            double value = g_ascii_strtod(value_on(g, axis, point), &end);
            json_object_set_new(row, key,
                                *end ? json_string(value_on(g, axis, point)) : number(value));
        }
        put_score(row, g->kind, score);
    }
    return rows;
}

/* Widths go on a scale; other values are spaced evenly. */
static void draw_series(panel *errors, panel *times, const grid *g, int along, int first)
{
    g_autofree char *label = label_of(g, first, along);
    trace *held_out = add_trace(errors, *label ? label : "held out", MARKED_LINE);
    trace *train = *label ? NULL : add_trace(errors, "training", MARKED_LINE);
    trace *seconds = add_trace(times, *label ? label : NULL, MARKED_LINE);
    for (int point = first; point < g->points; point++) {
        g_autofree char *own = label_of(g, point, along);
        const bendfit_score *s = &g->scores[point];
        if (strcmp(own, label) != 0)
            continue;
        double x = errors->names->len ? index_on(g, along, point)
                                      : g_ascii_strtod(value_on(g, along, point), NULL);
        add_point_with_error(held_out, x, g->kind->shown(s->held_out_mse),
                             standard_error(g->kind, s));
        add_point(seconds, x, s->seconds);
        if (train)
            add_point(train, x, g->kind->shown(s->train_mse));
    }
}

/* The widths if there are several, else the longest list. */
static int axis_to_draw(const grid *g)
{
    int longest = 0;
    for (int axis = 0; axis < g->axes; axis++)
        if (g_strv_length(g->values[axis]) > g_strv_length(g->values[longest]))
            longest = axis;
    return g->hidden >= 0 && g->values[g->hidden][1] ? g->hidden : longest;
}

static void draw(const char *path, const grid *g)
{
    int along = axis_to_draw(g);
    g_autofree char *values = g_strjoinv("", g->values[along]);
    bool numeric = values[strspn(values, "0123456789")] == '\0' &&
                   g_ascii_strtod(g->values[along][0], NULL) > 0;
    const char *title =
        g->axes > 1 ? "Held-out error, with its standard error" : "Error, with its standard error";
    figure *f = figure_new();
    panel *panels[] = {add_panel(f, title, g->names[along], g->kind->axis),
                       add_panel(f, "Time", g->names[along], "seconds for one fit")};
    for (int i = 0; i < 2; i++) {
        panels[i]->log_x = numeric;
        panels[i]->log_y = true;
        for (char **value = g->values[along]; !numeric && *value; value++)
            g_ptr_array_add(panels[i]->names, g_strdup(*value));
    }
    for (int point = 0; point < g->points; point++)
        if (index_on(g, along, point) == 0)
            draw_series(panels[0], panels[1], g, along, point);
    figure_save(f, path);
}

static void name_best(json_t *result, const grid *g)
{
    int best = -1, simplest = (int)bendfit_simplest(g->scores, g->points);
    for (int point = 0; point < g->points; point++)
        if (g->scores[point].held_out_mse < (best < 0 ? INFINITY : g->scores[best].held_out_mse))
            best = point;
    g_autofree char *least = best >= 0 ? label_of(g, best, -1) : NULL;
    g_autofree char *smallest = g->hidden >= 0 && simplest >= 0 ? label_of(g, simplest, -1) : NULL;
    put_text(result, "least_error", least);
    put_text(result, "smallest_at_the_floor", smallest);
}

static void say_best(const arguments *args, const json_t *result)
{
    const char *least = json_string_value(json_object_get(result, "least_error"));
    const char *smallest = json_string_value(json_object_get(result, "smallest_at_the_floor"));
    if (least)
        say(args, "The least held-out error: %s.", least);
    if (smallest)
        say(args, "The smallest within one standard error (±) of it: %s.", smallest);
}

static void run(const arguments *args)
{
    grid g = read_grid(args);
    g_autoptr(dataset) set = begin_study(args, false);
    g.kind = error_kind_of(plan_classes(set->plan));
    g_autoptr(bendfit_context) context = context_for(args, set->plan, g.names);
    if (choose_solver(args))
        check(context, bendfit_set(context, "solver", choose_solver(args)));
    g_autoptr(json_t) result =
        json_pack("{ss* si}", "solver", bendfit_get(context, "solver"), "folds", args->folds);
    for (int point = 0; point < g.points; point++) /* a bad value is refused before any work */
        set_point(context, &g, point);
    g_autoptr(GPtrArray) unfinished = new_list();
    json_object_set_new(result, "points", score_points(args, context, &g, set, unfinished));
    name_best(result, &g);
    print_study(args, set, result, "points", unfinished);
    if (!args->json && !args->csv)
        say_best(args, result);
    if (args->plot)
        draw(args->plot, &g);
    for (int axis = 0; axis < g.axes; axis++)
        g_strfreev(g.values[axis]);
    g_free(g.scores);
}

const command sweep_command = {
    "sweep",
    "DATA",
    "Error and time for lists of values, as in --hidden 1,3,10,30.\n"
    "data.csv --hidden 1,3,10,30 --activation tanh,relu --plot width.svg",
    NULL,
    run,
    STUDY_FLAGS};
