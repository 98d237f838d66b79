/* The fewest segments, in linear time (Imai and Iri 1986). The curve must stay in a tube. The lines
 * that pass through the tube so far lie between a steepest and a shallowest one, each resting on
 * the convex hull of one wall. When the tube turns away from all of them, the extreme line that
 * got furthest is kept. The next line must cross it between its last contact with one wall and its
 * exit through the other, which is the same problem again with those two points as first bounds. */
#include "study/polyline.h"

#include <math.h>

typedef struct line {
    bf_point through;
    double slope;
} line;

/* The upper wall is held with y negated, so that one piece of code serves both: lines must pass
 * above a wall's points. `limit` is the line that can climb highest; it rests on hull[first] and
 * was last pressed down by a point of the other wall. */
typedef struct wall {
    bf_point *hull;
    int64_t first, end;
    line limit;
} wall;

static double slope(bf_point a, bf_point b)
{
    return (b.y - a.y) / (b.x - a.x);
}

static double height(line l, double x)
{
    return l.through.y + l.slope * (x - l.through.x);
}

static bf_point mirrored(bf_point p)
{
    return (bf_point){p.x, -p.y};
}

/* Whether b lies on or below the line from a to c. */
static int sags(bf_point a, bf_point b, bf_point c)
{
    return (b.y - a.y) * (c.x - a.x) <= (c.y - a.y) * (b.x - a.x);
}

/* Lowers the wall's limit to pass below a point of the other wall. */
static void press(wall *w, bf_point ceiling)
{
    if (height(w->limit, ceiling.x) <= ceiling.y)
        return;
    while (w->first + 1 < w->end && !sags(w->hull[w->first], w->hull[w->first + 1], ceiling))
        w->first++;
    w->limit = (line){ceiling, slope(w->hull[w->first], ceiling)};
}

static void extend(wall *w, bf_point p)
{
    while (w->end - w->first > 1 && sags(w->hull[w->end - 2], w->hull[w->end - 1], p))
        w->end--;
    w->hull[w->end++] = p;
}

static void restart(wall *w, bf_point p)
{
    w->first = 0;
    w->end = 1;
    w->hull[0] = p;
    w->limit = (line){p, INFINITY};
}

typedef struct path {
    bf_point *vertices;
    int64_t count;
    line last;
    double low, high; /* the next line crosses the last between these x */
} path;

static void add_line(path *p, line next)
{
    double x = p->low;
    if (p->count > 0) {
        x += (height(next, x) - height(p->last, x)) / (p->last.slope - next.slope);
        x = fmin(fmax(x, p->low), p->high);
    }
    bf_point vertex = {x, height(p->count ? p->last : next, x)};
    if (p->count == 0 || x > p->vertices[p->count - 1].x)
        p->vertices[p->count++] = vertex;
    p->last = next;
}

/* The wall `rising` climbs from `before` to `after`, out of reach of its limit. */
static void turn(path *p, wall *rising, wall *other, double sign, bf_point before, bf_point after)
{
    line kept = rising->limit;
    double clear = fmax(0, height(kept, before.x) - before.y),
           short_by = after.y - height(kept, after.x);
    double x = before.x + (after.x - before.x) * clear / (clear + short_by);
    x = fmin(x, nextafter(after.x, before.x));
    add_line(p, (line){{kept.through.x, sign * kept.through.y}, sign * kept.slope});
    p->low = kept.through.x;
    p->high = x;
    while (other->first + 1 < other->end && other->hull[other->first + 1].x <= kept.through.x)
        other->first++;
    bf_point leaving = {x, height(kept, x)};
    other->limit = (line){mirrored(leaving), -kept.slope};
    restart(rising, leaving);
}

int64_t bf_fewest_segments(const bf_point *points, int64_t count, double error, int64_t most,
                           bf_point *scratch, bf_point *vertices)
{
    wall lower = {.hull = scratch}, upper = {.hull = scratch + count + 1};
    path p = {.vertices = vertices, .low = points[0].x};
    bf_point floor = {points[0].x, points[0].y - error}, roof = {points[0].x, -points[0].y - error};
    restart(&lower, floor);
    restart(&upper, roof);
    for (int64_t i = 1; i < count && p.count < most; i++) {
        bf_point next_floor = {points[i].x, points[i].y - error},
                 next_roof = {points[i].x, -points[i].y - error};
        if (height(lower.limit, points[i].x) < next_floor.y)
            turn(&p, &lower, &upper, 1, floor, next_floor);
        else if (height(upper.limit, points[i].x) < next_roof.y)
            turn(&p, &upper, &lower, -1, roof, next_roof);
        press(&lower, mirrored(next_roof));
        press(&upper, mirrored(next_floor));
        extend(&lower, floor = next_floor);
        extend(&upper, roof = next_roof);
    }
    /* Any mean of the two limits will do for the last line. */
    double x = points[count - 1].x, y = (height(lower.limit, x) - height(upper.limit, x)) / 2;
    add_line(&p, (line){{x, y}, (lower.limit.slope - upper.limit.slope) / 2});
    vertices[p.count++] = (bf_point){x, y};
    return p.count;
}

int64_t bf_exact_polyline(const bf_point *points, int64_t count, double rounding,
                          bf_point *vertices)
{
    int64_t kept = 1;
    double least = -INFINITY,
           most = INFINITY; /* the slopes that pass all points since the last vertex */
    vertices[0] = points[0];
    for (int64_t i = 1; i < count; i++) {
        double own = slope(vertices[kept - 1], points[i]);
        if (own < least || own > most) {
            vertices[kept++] = points[i - 1];
            own = slope(points[i - 1], points[i]);
            least = -INFINITY;
            most = INFINITY;
        }
        /* Rounding in x counts too, by the slope. */
        double slack =
            (rounding + 0x1p-50 * fabs(own * points[i].x)) / (points[i].x - vertices[kept - 1].x);
        least = fmax(least, own - slack);
        most = fmin(most, own + slack);
    }
    vertices[kept++] = points[count - 1];
    return kept;
}

double bf_polyline_error(const bf_point *points, int64_t count, const bf_point *vertices,
                         int64_t vertex_count)
{
    double worst = 0;
    for (int64_t v = 1, i = 0; v < vertex_count; v++) {
        line segment = {vertices[v - 1], slope(vertices[v - 1], vertices[v])};
        for (; i < count && points[i].x <= vertices[v].x; i++) {
            double error = fabs(height(segment, points[i].x) - points[i].y);
            worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
        }
    }
    return worst;
}
