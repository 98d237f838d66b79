/* A table of measurements as a picture, on logarithmic axes. */
#include "bench.h"
#include "plot/plot.h"

static char *label_of(const json_t *row, const char *const *keys)
{
    GString *label = g_string_new(NULL);
    for (; *keys; keys++) {
        const json_t *value = json_object_get(row, *keys);
        if (json_is_string(value))
            g_string_append_printf(label, ", %s", json_string_value(value));
        else
            g_string_append_printf(label, ", %s %g", *keys, json_number_value(value));
    }
    return g_string_free(label, FALSE);
}

/* A name takes the next place on the axis, the first time that it is seen. */
static double place_of(panel *p, const json_t *value)
{
    unsigned place = 0;
    if (!json_is_string(value))
        return json_number_value(value);
    if (!g_ptr_array_find_with_equal_func(p->names, json_string_value(value), g_str_equal,
                                          &place)) {
        place = p->names->len;
        g_ptr_array_add(p->names, g_strdup(json_string_value(value)));
    }
    return place;
}

static void draw_side(panel *p, const json_t *rows, const char *x, const char *const *others,
                      const char *name, const char *y)
{
    g_autoptr(GHashTable) traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *rest = label_of(row, others);
        g_autofree char *label = g_strconcat(name, rest, NULL);
        if (!g_hash_table_contains(traces, label))
            g_hash_table_insert(traces, g_strdup(label),
                                add_trace(p, label, p->log_x ? MARKED_LINE : DOTS));
        add_point(g_hash_table_lookup(traces, label), place_of(p, json_object_get(row, x)),
                  json_number_value(json_object_get(row, y)));
    }
}

void draw_charts(const char *path, const json_t *rows, const char *x, const char *const *others,
                 const chart *charts)
{
    figure *f = figure_new();
    for (; charts->title; charts++) {
        g_autofree char *x_label = g_strdelimit(g_strdup(x), "_", ' ');
        panel *p = add_panel(f, charts->title, x_label, charts->label);
        p->log_x = !json_is_string(json_object_get(json_array_get(rows, 0), x));
        p->log_y = true;
        draw_side(p, rows, x, others, "bendfit", charts->ours);
        if (charts->naive)
            draw_side(p, rows, x, others, "naive loops", charts->naive);
    }
    figure_save(f, path);
}
