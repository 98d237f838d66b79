/* Upper triangles too large for one call of LAPACK, which nothing can interrupt. They are
 * column-major. The work is cut into pieces by its shape alone, and shared among the threads. */
#pragma once

#include "base/meter.h"
#include "base/pool.h"

/* [R Z], where R has `order` columns and is triangular, and the two together have `width`. */
typedef struct bf_triangle {
    double *values;
    int64_t order, width, pitch;
} bf_triangle;

static inline double *bf_triangle_at(const bf_triangle *t, int64_t row, int64_t column)
{
    return t->values + column * t->pitch + row;
}

/* Rows as wide as a triangle, column-major. Their columns before `first` count as zeros. */
typedef struct bf_strip {
    double *values;
    int64_t rows, pitch, first;
} bf_strip;

/* Columns that are reflected together, and the rows of a strip that stays in cache meanwhile. */
enum { BF_PANEL = 32, BF_STRIP_ROWS = 248 };

/* Folds the strip into the triangle by QR, and leaves the reflections in its place. Unless it is
 * null, `factors` gets the rest of them: BF_PANEL x order. If this is cut short, the triangle is
 * still that of a least-squares problem, made of its old rows and some mixtures of the new. */
void bf_fold_strip(bf_meter *meter, const bf_triangle *t, bf_strip strip, double *factors);

/* Folds in rows that are `root` times those of the identity: a ridge of root^2. */
void bf_fold_ridge(bf_meter *meter, const bf_triangle *t, double root);

/* Replaces a symmetric matrix by R, with R'R equal to it. False if it is not positive definite, or
 * if this is cut short. */
bool bf_factorise_triangle(bf_meter *meter, const bf_triangle *t);

/* The sum of the squares of the entries of scale R^-1. It means nothing if this is cut short. */
double bf_inverse_squares(bf_meter *meter, const bf_triangle *t, double scale);
