#include "plot/plot.h"

#include "plot/axis.h"
#include "terminal/message.h"
#include "terminal/output.h"

#include <math.h>

enum {
    PANEL_WIDTH = 520,
    PANEL_HEIGHT = 400,
    LEFT = 78,
    TOP = 40,
    WIDTH = 420,
    BOTTOM = 50,
    LEGEND_ROW = 17
};

/* Dots closer than this are drawn once, which bounds the file's size. */
enum { DOT_CELL = 3, MANY_DOTS = 2000 };

/* Okabe and Ito's colours, which the colour-blind can tell apart. */
static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};

static void free_trace(void *item)
{
    trace *t = item;
    g_array_unref(t->points);
    g_free(t);
}

static void free_panel(void *item)
{
    panel *p = item;
    g_ptr_array_unref(p->traces);
    g_ptr_array_unref(p->names);
    g_free(p);
}

figure *figure_new(void)
{
    return g_ptr_array_new_with_free_func(free_panel);
}

panel *add_panel(figure *f, const char *title, const char *x_label, const char *y_label)
{
    panel *p = g_new(panel, 1);
    *p = (panel){g_intern_string(title), g_intern_string(x_label), g_intern_string(y_label),
                 .traces = g_ptr_array_new_with_free_func(free_trace),
                 .names = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(f, p);
    return p;
}

trace *add_trace(panel *p, const char *label, trace_style style)
{
    trace *t = g_new(trace, 1);
    *t = (trace){g_intern_string(label), style, g_array_new(FALSE, FALSE, sizeof(plot_point))};
    g_ptr_array_add(p->traces, t);
    return t;
}

void add_point_with_error(trace *t, double x, double y, double error)
{
    plot_point point = {x, y, error};
    g_array_append_val(t->points, point);
}

void add_point(trace *t, double x, double y)
{
    add_point_with_error(t, x, y, 0);
}

typedef struct canvas {
    FILE *out;
    axis x, y;
    int top, height; /* of the area inside the axes */
} canvas;

static double across(const canvas *c, double x)
{
    return LEFT + WIDTH * axis_place(&c->x, x);
}

static double down(const canvas *c, double y)
{
    return c->top + c->height * (1 - axis_place(&c->y, y));
}

static void draw_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
    g_autofree char *safe = printable(text);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fprintf(out, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, escaped);
}

static void begin_path(FILE *out, trace_style style, const char *colour, bool crowded)
{
    static const char *const strokes[] = {[LINE] = "stroke-width='2'",
                                          [MARKED_LINE] = "stroke-width='2'",
                                          [DASHED_LINE] =
                                              "stroke-width='1.5' stroke-dasharray='6 5'",
                                          [FAINT_LINE] = "stroke-width='1' stroke-opacity='0.55'",
                                          [DOTS] = "stroke-width='6' stroke-opacity='0.75'",
                                          [BARS] = "stroke-width='8' style='stroke-linecap:butt'"};
    fprintf(out, "<path stroke='%s' %s d='", colour,
            crowded ? "stroke-width='3.5' stroke-opacity='0.6'" : strokes[style]);
}

static void draw_dots(const canvas *c, const trace *t, const char *colour)
{
    enum { COLUMNS = PANEL_WIDTH / DOT_CELL + 1, ROWS = PANEL_HEIGHT / DOT_CELL + 1 };
    g_autofree bool *taken = g_new0(bool, (size_t)COLUMNS *ROWS);
    begin_path(c->out, DOTS, colour, t->points->len > MANY_DOTS);
    for (unsigned i = 0; i < t->points->len; i++) {
        plot_point p = g_array_index(t->points, plot_point, i);
        double x = across(c, p.x), y = down(c, p.y);
        if (!(x >= 0 && x < PANEL_WIDTH && y >= 0 && y < PANEL_HEIGHT))
            continue;
        bool *cell = &taken[(int)y / DOT_CELL * COLUMNS + (int)x / DOT_CELL];
        if (!*cell)
            fprintf(c->out, t->points->len > MANY_DOTS ? "M%.0f %.0fh.1" : "M%.1f %.1fh.1", x, y);
        *cell = true;
    }
    fputs("'/>\n", c->out);
}

static void draw_line(const canvas *c, const trace *t, const char *colour)
{
    begin_path(c->out, t->style, colour, false);
    bool joined = false;
    for (unsigned i = 0; i < t->points->len; i++) {
        plot_point p = g_array_index(t->points, plot_point, i);
        double x = across(c, p.x), y = down(c, p.y);
        bool shown = isfinite(x) && isfinite(y);
        if (shown)
            fprintf(c->out, "%c%.1f %.1f", joined ? 'L' : 'M', x, CLAMP(y, -1e4, 1e4));
        joined = shown;
    }
    fputs("'/>\n", c->out);
}

/* Of a sideways panel, whose points have been turned. */
static void draw_bars(const canvas *c, const trace *t, const char *colour)
{
    begin_path(c->out, BARS, colour, false);
    for (unsigned i = 0; i < t->points->len; i++) {
        plot_point p = g_array_index(t->points, plot_point, i);
        fprintf(c->out, "M%.1f %.1fH%.1f", across(c, 0), down(c, p.y), across(c, p.x));
    }
    fputs("'/>\n", c->out);
}

static void draw_trace(const canvas *c, const trace *t, const char *colour)
{
    if (t->style == BARS)
        draw_bars(c, t, colour);
    else if (t->style != DOTS && t->style != INVISIBLE)
        draw_line(c, t, colour);
    if (t->style == DOTS || t->style == MARKED_LINE)
        draw_dots(c, t, colour);
    for (unsigned i = 0; i < t->points->len; i++) {
        plot_point p = g_array_index(t->points, plot_point, i);
        if (p.error > 0 && isfinite(across(c, p.x) + down(c, p.y + p.error)))
            fprintf(c->out, "<path stroke='%s' d='M%.1f %.1fV%.1f'/>\n", colour, across(c, p.x),
                    down(c, p.y + p.error), fmin(down(c, p.y - p.error), c->top + c->height));
    }
}

static void fit_axes(canvas *c, const panel *p)
{
    for (unsigned k = 0; k < p->traces->len; k++) {
        const trace *t = p->traces->pdata[k];
        for (unsigned i = 0; t->style != FAINT_LINE && i < t->points->len; i++) {
            plot_point point = g_array_index(t->points, plot_point, i);
            axis_include(&c->x, point.x);
            axis_include(&c->x, t->style == BARS ? 0 : NAN);
            axis_include(&c->y, point.y + (point.error > 0 ? point.error : 0));
            axis_include(&c->y, point.y - (point.error > 0 ? point.error : 0));
        }
    }
    if (p->sideways) {
        axis_include(&c->y, 0.5);
        axis_include(&c->y, 0.8 - p->names->len);
    } else if (p->names->len) {
        axis_include(&c->x, -0.4);
        axis_include(&c->x, p->names->len - 0.6);
    }
    axis_finish(&c->x);
    axis_finish(&c->y);
}

static void draw_axes(const canvas *c, const panel *p)
{
    bool named = p->names->len && !p->sideways;
    int bottom = c->top + c->height, count = named ? (int)p->names->len : c->x.tick_count;
    for (int i = 0; i < count; i++) {
        double x = across(c, named ? i : c->x.ticks[i]);
        fprintf(c->out, "<path stroke='#e4e4e4' d='M%.1f %dV%d'/>\n", x, c->top, bottom);
        draw_text(c->out, x, bottom + 17, "text-anchor='middle'",
                  named ? p->names->pdata[i] : c->x.labels[i]);
    }
    for (int i = 0; p->sideways && i < (int)p->names->len; i++) {
        fprintf(c->out, "<path stroke='#e4e4e4' d='M%d %.1fh%d'/>\n", LEFT, down(c, -i), WIDTH);
        draw_text(c->out, LEFT + 6, down(c, -i) - 7, "font-size='11'", p->names->pdata[i]);
    }
    for (int i = 0; !p->sideways && i < c->y.tick_count; i++) {
        fprintf(c->out, "<path stroke='#e4e4e4' d='M%d %.1fh%d'/>\n", LEFT, down(c, c->y.ticks[i]),
                WIDTH);
        draw_text(c->out, LEFT - 6, down(c, c->y.ticks[i]) + 4, "text-anchor='end'",
                  c->y.labels[i]);
    }
    fprintf(c->out, "<path stroke='#444' d='M%d %dV%dh%d'/>\n", LEFT, c->top, bottom, WIDTH);
    draw_text(c->out, LEFT, 22, "font-size='14' font-weight='bold'", p->title);
    draw_text(c->out, LEFT + WIDTH / 2.0, bottom + 38, "text-anchor='middle'", p->x_label);
    draw_text(c->out, -(c->top + c->height / 2.0), 17,
              "text-anchor='middle' transform='rotate(-90)'", p->y_label);
}

/* Above the axes, where it hides nothing. Returns the rows that it took. */
static int draw_legend(FILE *out, const panel *p)
{
    int x = LEFT, rows = 0;
    for (unsigned k = 0, colour = 0; k < p->traces->len; k++) {
        const trace *t = p->traces->pdata[k];
        if (!t->label)
            continue;
        int width = 40 + 7 * (int)g_utf8_strlen(t->label, 200);
        if (rows == 0 || x + width > PANEL_WIDTH) {
            x = LEFT;
            rows++;
        }
        int y = TOP - 3 + (rows - 1) * LEGEND_ROW;
        begin_path(out, t->style, COLOURS[colour++ % G_N_ELEMENTS(COLOURS)], false);
        fprintf(out, t->style == DOTS ? "M%d %dm9 0h.1'/>\n" : "M%d %dh18'/>\n", x, y);
        draw_text(out, x + 24, y + 4, "", t->label);
        x += width;
    }
    return rows;
}

/* Swaps the axes, with the first name on top. */
static void turn(panel *p)
{
    panel upright = *p;
    p->x_label = upright.y_label;
    p->y_label = upright.x_label;
    p->log_x = upright.log_y;
    p->log_y = false;
    for (unsigned k = 0; k < p->traces->len; k++) {
        GArray *points = ((trace *)p->traces->pdata[k])->points;
        for (unsigned i = 0; i < points->len; i++) {
            plot_point *point = &g_array_index(points, plot_point, i);
            *point = (plot_point){.x = point->y, .y = -point->x};
        }
    }
}

static void draw_panel(FILE *out, panel *p, unsigned index)
{
    if (p->sideways)
        turn(p);
    fprintf(out, "<g transform='translate(%u %u)'>\n", index % 2 * PANEL_WIDTH,
            index / 2 * PANEL_HEIGHT);
    int legend_rows = draw_legend(out, p);
    canvas c = {out, axis_new(p->log_x), axis_new(p->log_y),
                TOP - 4 + MIN(legend_rows, 8) * LEGEND_ROW, 0};
    c.height = PANEL_HEIGHT - BOTTOM - c.top;
    fit_axes(&c, p);
    draw_axes(&c, p);
    fprintf(out,
            "<clipPath id='area%u'><rect x='%d' y='%d' width='%d' height='%d'/></clipPath>\n"
            "<g clip-path='url(#area%u)'>\n",
            index, LEFT, c.top, WIDTH, c.height, index);
    for (unsigned k = 0, labelled = 0; k < p->traces->len; k++) {
        const trace *t = p->traces->pdata[k];
        labelled += t->label != NULL;
        bool guide = !t->label && t->style == DASHED_LINE;
        draw_trace(&c, t,
                   guide ? "#444" : COLOURS[(labelled ? labelled - 1 : 0) % G_N_ELEMENTS(COLOURS)]);
    }
    fputs("</g></g>\n", out);
}

void figure_save(figure *f, const char *path)
{
    FILE *out = output_open(path);
    unsigned width = MIN(f->len, 2) * PANEL_WIDTH, height = (f->len + 1) / 2 * PANEL_HEIGHT;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%u' height='%u' viewBox='0 0 %u %u' "
            "font-family='sans-serif' font-size='12'>\n<style>path{fill:none;stroke-linecap:round;"
            "stroke-linejoin:round}</style>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, width, height);
    for (unsigned i = 0; i < f->len; i++)
        draw_panel(out, f->pdata[i], i);
    fputs("</svg>\n", out);
    output_close(out);
    g_ptr_array_unref(f);
}
