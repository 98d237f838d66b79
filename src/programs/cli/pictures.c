/* Pictures of a model. */
#include "cli/commands.h"

enum {
    CURVE_POINTS = 400,
    BEND_POINTS = 120,
    MOST_BENDS = 40,
    MOST_DOTS = 200000,
    MOST_PROFILES = 6
};

/* The value at this fraction of the column's training range. */
static double within(const bendfit_column *column, double fraction)
{
    if (!isfinite(column->low))
        return 2 * fraction - 1;
    return column->logarithm ? column->low * pow(column->high / column->low, fraction)
                             : column->low + fraction * (column->high - column->low);
}

/* The first target or, since the first of two classes is often "no", the last class. */
static int64_t drawn_output(const bendfit_model *model)
{
    return bendfit_model_classified(model) ? bendfit_model_shape(model).outputs - 1 : 0;
}

/* That output along one input, with the others in the middle of their ranges. */
static void trace_along(trace *t, bendfit_context *context, const bendfit_model *model,
                        int64_t input, int points)
{
    bendfit_shape shape = bendfit_model_shape(model);
    g_autofree double *x = g_new0(double, shape.inputs + shape.outputs);
    for (int64_t j = 0; j < shape.inputs; j++)
        x[j] = within(bendfit_model_column(model, j), 0.5);
    for (int i = 0; i <= points; i++) {
        x[input] = within(bendfit_model_column(model, input), (double)i / points);
        check(context, bendfit_predict_row(context, model, x, x + shape.inputs, NULL, NULL));
        add_point(t, x[input], x[shape.inputs + drawn_output(model)]);
    }
}

/* A unit's own part of the first output, centred on the middle of the target's range. */
static void trace_bend(trace *t, bendfit_context *context, const bendfit_model *model,
                       const double *unit)
{
    const bendfit_column *input = bendfit_model_column(model, 0),
                         *target = bendfit_model_column(model, 1);
    g_autoptr(bendfit_model) alone = NULL;
    check(context, bendfit_model_new(context, 1, 1, unit, &alone));
    double x[BEND_POINTS], u[BEND_POINTS], y[BEND_POINTS], mean = 0;
    for (int i = 0; i < BEND_POINTS; i++) {
        x[i] = within(input, i / (BEND_POINTS - 1.0));
        u[i] = input->logarithm ? log(x[i]) : x[i];
    }
    check(context, bendfit_predict(context, alone, bendfit_rows(u, BEND_POINTS, 1),
                                   bendfit_into(y, BEND_POINTS, 1)));
    for (int i = 0; i < BEND_POINTS; i++)
        mean += y[i] / BEND_POINTS;
    for (int i = 0; i < BEND_POINTS; i++)
        add_point(t, x[i],
                  target->logarithm ? within(target, 0.5) * exp(y[i] - mean)
                                    : within(target, 0.5) + y[i] - mean);
}

static void draw_bends(panel *p, const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    int64_t units = shape.hidden[0], drawn = MIN(units, MOST_BENDS);
    g_autoptr(bendfit_context) context = new_context();
    check(context, bendfit_set(context, "hidden", "1"));
    check(context, bendfit_set(context, "activation", shape.activation));
    g_autofree double *first = g_new(double, 2 * units);
    g_autofree double *second = g_new(double, (units + 1) * shape.outputs);
    check(context, bendfit_get_layer(context, model, 0, bendfit_into(first, 2, units)));
    check(context,
          bendfit_get_layer(context, model, 1, bendfit_into(second, units + 1, shape.outputs)));
    g_autofree char *label = drawn < units ? g_strdup_printf("bends of %d of the units", MOST_BENDS)
                                           : g_strdup("each unit's bend");
    for (int64_t i = 0; i < drawn; i++) {
        int64_t u = i * units / drawn;
        trace_bend(add_trace(p, i ? NULL : label, FAINT_LINE), context, model,
                   (double[]){first[u], first[units + u], second[u * shape.outputs], 0});
    }
}

static panel *along_input(figure *f, const char *title, const bendfit_model *model, int64_t input)
{
    const bendfit_column *x = bendfit_model_column(model, input);
    const bendfit_column *y = bendfit_model_column(model, bendfit_model_shape(model).inputs);
    g_autofree char *name = output_name(model, drawn_output(model));
    panel *p = add_panel(f, title, x->name, name);
    p->log_x = x->logarithm;
    p->log_y = y->logarithm;
    return p;
}

void draw_curve(figure *f, const char *title, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data)
{
    panel *p = along_input(f, title, model, 0);
    trace *dots = data ? add_trace(p, "data", DOTS) : NULL;
    for (int64_t i = 0; data && i < data->x.rows; i++)
        if (weight_at(data, i) > 0 && !isnan(cell_at(&data->x, i, 0)))
            add_point(dots, cell_at(&data->x, i, 0), cell_at(&data->y, i, 0));
    trace_along(add_trace(p, "fit", LINE), context, model, 0, CURVE_POINTS);
    /* Behind learnt curves, a unit is no longer one bend of the input. */
    bendfit_shape shape = bendfit_model_shape(model);
    if (shape.layers == 1 && !shape.knots && count_inner_inputs(model) == 1)
        draw_bends(p, model);
}

static void draw_residuals(figure *f, bendfit_context *context, const bendfit_model *model,
                           const bendfit_data *data)
{
    bendfit_matrix x = data->x;
    int64_t stride = 1 + (x.rows - 1) / MOST_DOTS, outputs = data->y.columns;
    x.rows = (x.rows + stride - 1) / stride;
    x.row_stride *= stride;
    g_autofree double *y = g_new(double, x.rows *outputs);
    check(context, bendfit_predict(context, model, x, bendfit_into(y, x.rows, outputs)));
    for (int64_t k = 0; k < MIN(outputs, 3); k++) {
        const bendfit_column *target = bendfit_model_column(model, x.columns + k);
        g_autofree char *actual = g_strconcat("actual ", target->name, NULL);
        g_autofree char *predicted = g_strconcat("predicted ", target->name, NULL);
        panel *both = add_panel(f, "Predicted against actual", actual, predicted);
        panel *misses = add_panel(f, "Residuals", predicted,
                                  target->logarithm ? "actual / predicted" : "actual - predicted");
        both->log_x = both->log_y = misses->log_x = misses->log_y = target->logarithm;
        trace *pairs = add_trace(both, NULL, DOTS), *residuals = add_trace(misses, NULL, DOTS);
        for (int64_t i = 0; i < x.rows; i++) {
            if (weight_at(data, i * stride) == 0)
                continue;
            double value = cell_at(&data->y, i * stride, k), guess = y[i * outputs + k];
            add_point(pairs, value, guess);
            add_point(residuals, guess, target->logarithm ? value / guess : value - guess);
        }
        trace *diagonal = add_trace(both, NULL, DASHED_LINE),
              *level = add_trace(misses, NULL, DASHED_LINE);
        for (int end = 0; end < 2; end++) {
            add_point(diagonal, within(target, end), within(target, end));
            add_point(level, within(target, end), target->logarithm);
        }
    }
}

static void draw_history(figure *f, const bendfit_model *model)
{
    bendfit_matrix history = bendfit_model_history(model);
    if (history.rows < 2)
        return;
    panel *p =
        add_panel(f,
                  bendfit_report_number(model, "members") > 1 ? "Learning curve of one member"
                                                              : "Learning curve",
                  "epoch", bendfit_model_classified(model) ? "log loss" : "loss, scaled");
    p->log_x = p->log_y = true;
    for (int column = 1; column < (isnan(cell_at(&history, history.rows - 1, 2)) ? 2 : 3);
         column++) {
        trace *t = add_trace(p, column == 1 ? "training" : "validation", LINE);
        for (int64_t i = 0; i < history.rows; i++)
            add_point(t, cell_at(&history, i, 0), cell_at(&history, i, column));
    }
}

void draw_model(const char *path, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data)
{
    figure *f = figure_new();
    int64_t inputs = bendfit_model_shape(model).inputs;
    g_autofree char *title = describe_shape(model);
    bool classes = bendfit_model_classified(model);
    if (inputs == 1 && classes)
        trace_along(add_trace(along_input(f, title, model, 0), NULL, LINE), context, model, 0,
                    CURVE_POINTS);
    if (data && classes)
        draw_classes(f, context, model, data);
    else if (inputs == 1 && !classes)
        draw_curve(f, title, context, model, data);
    else if (data)
        draw_residuals(f, context, model, data);
    for (int64_t j = 0; inputs > 1 && !data && j < MIN(inputs, MOST_PROFILES); j++)
        trace_along(
            add_trace(along_input(f, "With the other inputs at mid-range", model, j), NULL, LINE),
            context, model, j, CURVE_POINTS);
    draw_history(f, model);
    figure_save(f, path);
}
