/* A network's bends: the curves and clips of its inputs, which docs/model-file.md defines.
 *
 * ONNX sums each curve's ramps. C and Fortran look up a straight segment instead, which takes a few
 * comparisons and no vector instructions. */
#include "export/export.h"

#include <math.h>

/* Knots are values of the training rows, so inputs often lie on them. As in the library, an input
 * this little below a knot has the slope above it, so that rounding does not choose the side. */
static const double NEAR_KNOT = 1e-12;

/* A segment is its lower edge, then each curve's value there and slope. */
enum { SEGMENT_DOUBLES = 5 };

int64_t count_features(const bendfit_shape *s)
{
    return 2 * s->bent + s->inputs;
}

int64_t count_heights(const bendfit_shape *s)
{
    return 2 * s->bent * s->knots;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Where the ramps of a bent input begin or end, in rising order. There is at least one. */
static GArray *find_corners(const bendfit_shape *s, int64_t b)
{
    GArray *corners = g_array_new(FALSE, FALSE, sizeof(double));
    const double *ramp = s->ramps + 2 * b * s->knots;
    for (int64_t k = 0; k < s->knots; k++, ramp += 2)
        g_array_append_vals(corners, ((double[]){ramp[0], ramp[0] + 1 / ramp[1]}),
                            isfinite(ramp[0] + 1 / ramp[1]) ? 2 : 1);
    g_array_sort(corners, ascending);
    double *at = (double *)corners->data;
    unsigned kept = 1;
    for (unsigned i = 1; i < corners->len; i++)
        if (at[i] - at[kept - 1] > NEAR_KNOT / 4)
            at[kept++] = at[i];
    return g_array_set_size(corners, kept);
}

/* The segment that begins at `corner`, and has `inner` well inside it. */
static void describe_segment(const member *m, int64_t b, double corner, double inner, double *to)
{
    const bendfit_shape *s = &m->shape;
    *to++ = corner - NEAR_KNOT;
    for (int64_t curve = b; curve < 2 * s->bent; curve += s->bent, to += 2) {
        const double *height = values_of(m->constants, "theta") + curve * s->knots;
        const double *ramp = s->ramps + 2 * b * s->knots;
        for (int64_t k = 0; k < s->knots; k++, ramp += 2) {
            double t = (inner - ramp[0]) * ramp[1];
            bool rising = t > 0 && t < 1;
            to[0] += height[k] * (rising ? (corner - NEAR_KNOT - ramp[0]) * ramp[1] : t >= 1);
            to[1] += rising ? height[k] * ramp[1] : 0;
        }
    }
}

/* Every input has as many segments as the one with the most. Its first and last are level, and the
 * last is repeated to fill up. No array is empty, which neither language allows. */
static void lay_out_curves(layout *l, const member *m)
{
    const bendfit_shape *s = &m->shape;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    double *sources = add_constant(l->constants, "sources", INTEGERS, MAX(s->bent, 1));
    int64_t segments = 1;
    for (int64_t b = 0; b < s->bent; b++) {
        GArray *corners = find_corners(s, b);
        g_ptr_array_add(all, corners);
        segments = MAX(segments, corners->len + 1);
        sources[b] = (double)s->bent_inputs[b];
    }
    double *to =
        add_constant(l->constants, "curves", REALS, MAX(s->bent, 1) * segments * SEGMENT_DOUBLES);
    for (int64_t b = 0; b < s->bent; b++) {
        const GArray *corners = all->pdata[b];
        const double *at = (const double *)corners->data;
        int64_t last = corners->len - 1;
        for (int64_t i = -1; i < segments - 1; i++, to += SEGMENT_DOUBLES) {
            double inner = i < 0 ? at[0] - 1 : i < last ? (at[i] + at[i + 1]) / 2 : at[last] + 1;
            describe_segment(m, b, at[CLAMP(i, 0, last)], inner, to);
        }
    }
    add_size(l->constants, "bent", s->bent);
    add_size(l->constants, "segments", segments);
}

/* Of eight bytes each. */
static bool same_numbers(const void *a, const void *b, int64_t count)
{
    return memcmp(a, b, count * sizeof(double)) == 0;
}

bool share_bends(const bendfit_shape *a, const bendfit_shape *b)
{
    return a->knots > 0 && a->knots == b->knots && a->bent == b->bent &&
           same_numbers(a->bent_inputs, b->bent_inputs, a->bent) &&
           same_numbers(a->ramps, b->ramps, 2 * a->bent * a->knots) &&
           same_numbers(a->clips, b->clips, 2 * a->inputs);
}

void lay_out_bends(layout *l, const member *m)
{
    int64_t count = 2 * m->shape.inputs;
    lay_out_curves(l, m);
    memcpy(add_constant(l->constants, "clips", REALS, count), m->shape.clips,
           count * sizeof(double));
}

/* A vector of every stride-th number, which starts again after `period` of them. */
static char *spaced(graph *g, const double *first, int64_t stride, int64_t period, int64_t count)
{
    g_autofree double *values = g_new(double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = first[i % period * stride];
    return graph_doubles(g, values, count, 0);
}

/* (x - a) b, kept between two bounds. */
static char *clamped(graph *g, char *x, char *a, char *b, double low, double high)
{
    return NODE(g, "Clip", NODE(g, "Mul", NODE(g, "Sub", x, a), b), graph_scalar(g, low),
                graph_scalar(g, high));
}

/* A knot at a time, so that no value is wider than the curves. */
static char *onnx_curves(graph *g, const member *m, char *u)
{
    const bendfit_shape *s = &m->shape;
    int64_t curves = 2 * s->bent;
    g_autofree double *sources = g_new(double, curves);
    for (int64_t c = 0; c < curves; c++)
        sources[c] = (double)s->bent_inputs[c % s->bent];
    char *bent = NODE(g, "Gather", u, graph_integers(g, INT32, sources, curves)), *sum = NULL;
    for (int64_t k = 0; k < s->knots; k++) {
        char *starts = spaced(g, s->ramps + 2 * k, 2 * s->knots, s->bent, curves);
        char *slopes = spaced(g, s->ramps + 2 * k + 1, 2 * s->knots, s->bent, curves);
        char *heights = spaced(g, values_of(m->constants, "theta") + k, s->knots, curves, curves);
        char *term = NODE(g, "Mul", clamped(g, bent, starts, slopes, 0, 1), heights);
        sum = sum ? NODE(g, "Add", sum, term) : term;
    }
    return sum;
}

char *onnx_bends(graph *g, const member *m, char *u)
{
    const bendfit_shape *s = &m->shape;
    char *centres = spaced(g, s->clips, 2, s->inputs, s->inputs);
    char *gains = spaced(g, s->clips + 1, 2, s->inputs, s->inputs);
    char *z = clamped(g, u, centres, gains, -1e9, 1e9);
    char *stretch = NODE(g, "Div", NODE(g, "Mul", z, z), graph_scalar(g, 9));
    char *clipped = NODE(g, "Div", z, NODE(g, "Sqrt", NODE(g, "Add", stretch, graph_scalar(g, 1))));
    return s->bent ? NODE(g, "Concat", onnx_curves(g, m, u), clipped) : clipped;
}
