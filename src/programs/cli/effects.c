/* An explanation as people see it: the names of its points, and its picture. */
#include "cli/commands.h"

enum { MOST_BARS = 12, MOST_CURVES = 7, MOST_OUTPUTS = 6, MOST_UPRIGHT_NAMES = 4, NAME_ROOM = 56 };

const char *bare_output_name(const bendfit_model *model, int64_t output)
{
    return bendfit_model_column(model, bendfit_model_shape(model).inputs + output)->name;
}

char *name_of_point(const bendfit_effect *effect, int64_t point)
{
    double value = effect->values[point];
    if (!effect->category)
        return isnan(value) ? g_strdup("(blank)") : plain_number(value, 3);
    const char *text = isnan(value) ? "(other)" : effect->category->values[(int64_t)value];
    return short_name(*text ? text : "(blank)");
}

int64_t most_moved_output(const bendfit_model *model, const bendfit_effect *effect,
                          const double *mean)
{
    bendfit_shape shape = bendfit_model_shape(model);
    if (bendfit_model_classified(model) && shape.outputs == 2)
        return 1;
    int64_t best = 0;
    double most = 0;
    for (int64_t k = 0; k < shape.outputs; k++) {
        const bendfit_column *target = bendfit_model_column(model, shape.inputs + k);
        double variance = 0;
        for (int64_t i = 0; i < effect->points; i++) {
            double y = effect->predictions[i * shape.outputs + k];
            double change = target->logarithm ? log(y / mean[k]) : y - mean[k];
            variance += effect->shares[i] * pow(change / target->scale, 2);
        }
        best = variance > most ? k : best;
        most = fmax(most, variance);
    }
    return best;
}

static void draw_importances(figure *f, const bendfit_explanation *e)
{
    g_autofree char *title =
        e->count > MOST_BARS
            ? g_strdup_printf("The %d most important of %" PRId64 " inputs", MOST_BARS, e->count)
            : g_strdup("Importance");
    panel *p = add_panel(f, title, "", "share of what moves the predictions, %");
    p->sideways = true;
    trace *whole = add_trace(p, "together with others", BARS), *own = add_trace(p, "alone", BARS);
    for (int i = 0; i < MIN(e->count, MOST_BARS); i++) {
        const bendfit_effect *effect = &e->effects[i];
        g_ptr_array_add(p->names, short_name(effect->name));
        add_point(whole, i, 100 * effect->importance);
        add_point(own, i, 100 * effect->importance * (1 - effect->together));
    }
}

/* Of a category, only the commonest values fit. A number's blank is drawn apart. */
static bool is_drawn(const bendfit_effect *effect, int64_t point)
{
    int64_t commoner = 0;
    for (int64_t i = 0; i < effect->points; i++)
        commoner += effect->shares[i] > effect->shares[point] ||
                    (effect->shares[i] == effect->shares[point] && i < point);
    return effect->category ? commoner < MOST_BARS : !isnan(effect->values[point]);
}

static void name_values(panel *p, const bendfit_effect *effect)
{
    long longest = 0;
    for (int64_t i = 0; i < effect->points; i++)
        if (is_drawn(effect, i)) {
            char *name = name_of_point(effect, i);
            longest = MAX(longest, g_utf8_strlen(name, -1));
            g_ptr_array_add(p->names, name);
        }
    p->sideways = p->names->len > MOST_UPRIGHT_NAMES || longest * p->names->len > NAME_ROOM;
    if (effect->points > MOST_BARS)
        p->x_label = g_intern_string("the commonest values");
}

static void trace_output(panel *p, const char *label, const bendfit_effect *effect, const double *y,
                         int64_t outputs)
{
    trace *t = add_trace(p, label, effect->category ? DOTS : MARKED_LINE);
    for (int64_t i = 0; i < effect->points; i++)
        if (is_drawn(effect, i))
            add_point(t, effect->category ? t->points->len : effect->values[i], y[i * outputs]);
    int64_t last = effect->points - 1;
    if (effect->category || last == 0 || is_drawn(effect, last))
        return;
    trace *blank = add_trace(p, label ? NULL : "when blank", DASHED_LINE);
    add_point(blank, effect->values[0], y[last * outputs]);
    add_point(blank, effect->values[last - 1], y[last * outputs]);
}

/* All panels of an output have its whole range, so that they can be compared. */
static void share_range(panel *p, const bendfit_explanation *e, int64_t output, int64_t outputs)
{
    trace *t = add_trace(p, NULL, INVISIBLE);
    for (int64_t j = 0; j < MIN(e->count, MOST_CURVES); j++)
        for (int64_t i = 0; i < e->effects[j].points; i++)
            add_point(t, NAN, e->effects[j].predictions[i * outputs + output]);
}

/* A few classes share a panel. Of other outputs, it shows the one that the input moves most. */
static void draw_effect(figure *f, const bendfit_model *model, const bendfit_explanation *e,
                        const bendfit_effect *effect)
{
    bendfit_shape shape = bendfit_model_shape(model);
    bool classes = bendfit_model_classified(model) != NULL;
    bool all = classes && shape.outputs > 2 && shape.outputs <= MOST_OUTPUTS;
    int64_t first = all ? 0 : most_moved_output(model, effect, e->mean);
    g_autofree char *name = short_name(effect->name),
                    *of = short_name(bare_output_name(model, first));
    g_autofree char *title = g_strdup_printf("%s: %.1f%%", name, 100 * effect->importance);
    g_autofree char *label =
        all ? g_strdup("probability") : g_strconcat(classes ? "probability of " : "", of, NULL);
    panel *p = add_panel(f, title, name, label);
    p->log_x = !effect->category && bendfit_model_column(model, effect->input)->logarithm;
    p->log_y = bendfit_model_column(model, shape.inputs + first)->logarithm;
    if (effect->category)
        name_values(p, effect);
    for (int64_t k = first; k < (all ? shape.outputs : first + 1); k++) {
        g_autofree char *legend = all ? short_name(bare_output_name(model, k)) : NULL;
        trace_output(p, legend, effect, effect->predictions + k, shape.outputs);
        share_range(p, e, k, shape.outputs);
    }
}

void draw_explanation(const char *path, const bendfit_model *model, const bendfit_explanation *e)
{
    figure *f = figure_new();
    draw_importances(f, e);
    for (int64_t j = 0; j < MIN(e->count, MOST_CURVES); j++)
        draw_effect(f, model, e, &e->effects[j]);
    figure_save(f, path);
}
