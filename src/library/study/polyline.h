/* Piecewise-linear curves through, or near, points in order of increasing x. */
#pragma once

#include <stdint.h>

typedef struct bf_point {
    double x, y;
} bf_point;

/* Both write at most `count` vertices, and return how many. */

/* The points themselves, without those that lie on a straight run to within `rounding`. */
int64_t bf_exact_polyline(const bf_point *points, int64_t count, double rounding,
                          bf_point *vertices);

/* The fewest segments that stay within `error` of the line through the points. It gives up, and
 * returns more, once it passes `most` vertices. The scratch holds 2 count + 2 points. */
int64_t bf_fewest_segments(const bf_point *points, int64_t count, double error, int64_t most,
                           bf_point *scratch, bf_point *vertices);

/* The largest vertical distance of a point from the curve. */
double bf_polyline_error(const bf_point *points, int64_t count, const bf_point *vertices,
                         int64_t vertex_count);
