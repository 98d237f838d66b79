/* Pictures of a model of classes. */
#include "cli/commands.h"

enum { BINS = 10, MOST_ROWS = 200000 };

/* Sums of weights, for one class or one bin of probabilities. */
typedef struct tally {
    double all, hits, promised;
} tally;

static void count_in(tally *t, double weight, bool hit, double probability)
{
    t->all += weight;
    t->hits += weight * hit;
    t->promised += weight * probability;
}

static void draw_calibration(figure *f, const char *title, const tally *bins)
{
    panel *p = add_panel(f, title, "predicted probability", "share of rows that had the class");
    trace *found = add_trace(p, NULL, MARKED_LINE), *ideal = add_trace(p, NULL, DASHED_LINE);
    for (const tally *bin = bins; bin < bins + BINS; bin++)
        if (bin->all > 0)
            add_point(found, bin->promised / bin->all, bin->hits / bin->all);
    add_point(ideal, 0, 0);
    add_point(ideal, 1, 1);
}

static void draw_each_class(figure *f, const bendfit_model *model, const tally *classes)
{
    panel *p = add_panel(f, "Each class", bendfit_model_classified(model), "share of its rows");
    trace *right = add_trace(p, "predicted rightly", DOTS);
    for (int64_t k = 0; k < bendfit_model_shape(model).outputs; k++) {
        g_ptr_array_add(p->names, short_name(bendfit_model_class(model, k)));
        if (classes[k].all > 0)
            add_point(right, (double)k, classes[k].hits / classes[k].all);
    }
}

void draw_classes(figure *f, bendfit_context *context, const bendfit_model *model,
                  const bendfit_data *data)
{
    int64_t count = bendfit_model_shape(model).outputs;
    g_autofree double *x = g_new(double, data->x.columns + count);
    g_autofree tally *classes = g_new0(tally, count);
    double *p = x + data->x.columns;
    tally bins[BINS] = {0};
    for (int64_t i = 0; i < data->x.rows; i += 1 + data->x.rows / MOST_ROWS) {
        for (int64_t j = 0; j < data->x.columns; j++)
            x[j] = cell_at(&data->x, i, j);
        check(context, bendfit_predict_row(context, model, x, p, NULL, NULL));
        int64_t own = (int64_t)cell_at(&data->y, i, 0);
        count_in(&classes[own], weight_at(data, i), likeliest(p, count) == own, p[own]);
        for (int64_t k = count == 2; k < count; k++) /* of two, one mirrors the other */
            count_in(&bins[MIN((int)(p[k] * BINS), BINS - 1)], weight_at(data, i), k == own, p[k]);
    }
    g_autofree char *second = short_name(bendfit_model_class(model, 1));
    g_autofree char *title =
        g_strdup_printf("Calibration of %s", count == 2 ? second : "all classes");
    draw_calibration(f, title, bins);
    draw_each_class(f, model, classes);
}
