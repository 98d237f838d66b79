/* Figures as SVG: panels two to a row, each with lines and dots. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum trace_style {
    LINE,
    MARKED_LINE,
    DASHED_LINE,
    FAINT_LINE, /* takes no part in setting the axes */
    DOTS,
    BARS,      /* from y = 0 to each point, in a sideways panel */
    INVISIBLE, /* only takes part in setting the axes */
} trace_style;

typedef struct plot_point {
    double x, y, error; /* error: half the length of a bar, or 0 */
} plot_point;

typedef struct trace {
    const char *label; /* null for none in the legend, and the colour of the trace before it */
    trace_style style;
    GArray *points;
} trace;

typedef struct panel {
    const char *title, *x_label, *y_label;
    bool log_x, log_y;
    GPtrArray *traces;
    GPtrArray *names; /* if it has any, x = 0, 1, ... are labelled with these */
    bool sideways;    /* x runs down and y across, which leaves room for many long names */
} panel;

typedef GPtrArray figure;

figure *figure_new(void);
panel *add_panel(figure *f, const char *title, const char *x_label, const char *y_label);
trace *add_trace(panel *p, const char *label, trace_style style);

/* A point that an axis cannot show breaks the line there. */
void add_point(trace *t, double x, double y);
void add_point_with_error(trace *t, double x, double y, double error);

/* Writes the file, and frees the figure. */
void figure_save(figure *f, const char *path);
