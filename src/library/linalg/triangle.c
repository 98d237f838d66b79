#include "linalg/triangle.h"

#include "base/matrix.h"

#include <cblas.h>
#include <lapacke.h>

/* Columns in one thread's piece of a fold, of a factorisation and of an inverse. */
enum { FOLD_TILE = 120, FACTOR_TILE = 256, INVERSE_TILE = 64 };

/* The tile with this index, of those that cover the columns from `first` to before `end`. */
static bf_range tile_of(int64_t first, int64_t end, int64_t size, int64_t index)
{
    return (bf_range){first + index * size, bf_min(size, end - first - index * size)};
}

typedef struct reflection {
    const bf_triangle *t;
    bf_strip strip;
    bf_range panel;
    double *factors;
} reflection;

static void reflect_tile(void *argument, int64_t index, int seat)
{
    (void)seat;
    const reflection *r = argument;
    const bf_strip *s = &r->strip;
    bf_range tile = tile_of(r->panel.first + r->panel.count, r->t->width, FOLD_TILE, index);
    _Alignas(64) double work[BF_PANEL * FOLD_TILE];
    LAPACKE_dtpmqrt_work(LAPACK_COL_MAJOR, 'L', 'T', (int)s->rows, (int)tile.count,
                         (int)r->panel.count, 0, (int)r->panel.count,
                         s->values + r->panel.first * s->pitch, (int)s->pitch, r->factors, BF_PANEL,
                         bf_triangle_at(r->t, r->panel.first, tile.first), (int)r->t->pitch,
                         s->values + tile.first * s->pitch, (int)s->pitch, work);
}

void bf_fold_strip(bf_meter *meter, const bf_triangle *t, bf_strip strip, double *factors)
{
    _Alignas(64) double own_factors[BF_PANEL * BF_PANEL], work[BF_PANEL * BF_PANEL];
    for (int64_t j = strip.first; j < t->order; j += BF_PANEL) {
        int count = (int)bf_min(BF_PANEL, t->order - j);
        if (!bf_may_work(meter, 0, 2 * (double)strip.rows * count * (double)(t->width - j)))
            return;
        reflection r = {t, strip, {j, count}, factors ? factors + j * BF_PANEL : own_factors};
        LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)strip.rows, count, 0, count,
                            bf_triangle_at(t, j, j), (int)t->pitch, strip.values + j * strip.pitch,
                            (int)strip.pitch, r.factors, BF_PANEL, work);
        bf_crew_each(meter->job->crew, bf_divide_up(t->width - j - count, FOLD_TILE), reflect_tile,
                     &r);
    }
}

void bf_fold_ridge(bf_meter *meter, const bf_triangle *t, double root)
{
    bf_local_pool pool = {.error = meter->job->error};
    double *values = bf_doubles(&pool, BF_STRIP_ROWS * t->width);
    for (int64_t first = 0; values && first < t->order && !bf_refused(meter);
         first += BF_STRIP_ROWS) {
        bf_strip strip = {values, bf_min(BF_STRIP_ROWS, t->order - first), BF_STRIP_ROWS, first};
        bf_zero(values, BF_STRIP_ROWS * t->width);
        for (int64_t i = 0; i < strip.rows; i++)
            values[(first + i) * strip.pitch + i] = root;
        bf_fold_strip(meter, t, strip, NULL);
    }
}

/* One step of Cholesky's method by blocks: with the band's corner factorised, the rest of the band
 * is solved for, and then its square is taken from all that lies below. */
typedef struct elimination {
    bf_meter *meter;
    const bf_triangle *t;
    int first, below, tiles;
} elimination;

static void solve_band(void *argument, int64_t index, int seat)
{
    (void)seat;
    const elimination *e = argument;
    const bf_triangle *t = e->t;
    bf_range tile = tile_of(e->below, t->order, FACTOR_TILE, index);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, FACTOR_TILE,
                (int)tile.count, 1, bf_triangle_at(t, e->first, e->first), (int)t->pitch,
                bf_triangle_at(t, e->first, tile.first), (int)t->pitch);
}

/* The tallest tiles come first. */
static void subtract_band(void *argument, int64_t index, int seat)
{
    const elimination *e = argument;
    const bf_triangle *t = e->t;
    bf_range tile = tile_of(e->below, t->order, FACTOR_TILE, e->tiles - 1 - index);
    int above = (int)tile.first - e->below, count = (int)tile.count, pitch = (int)t->pitch;
    if (!bf_may_work(e->meter, seat, (above + count / 2.0) * count * FACTOR_TILE))
        return;
    const double *own = bf_triangle_at(t, e->first, tile.first);
    if (above > 0)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, above, count, FACTOR_TILE, -1,
                    bf_triangle_at(t, e->first, e->below), pitch, own, pitch, 1,
                    bf_triangle_at(t, e->below, tile.first), pitch);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, count, FACTOR_TILE, -1, own, pitch, 1,
                bf_triangle_at(t, tile.first, tile.first), pitch);
}

bool bf_factorise_triangle(bf_meter *meter, const bf_triangle *t)
{
    for (int first = 0; first < t->order; first += FACTOR_TILE) {
        int below = (int)bf_min(first + FACTOR_TILE, t->order);
        if (bf_refused(meter) ||
            LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', below - first,
                                bf_triangle_at(t, first, first), (int)t->pitch) != 0)
            return false;
        elimination e = {meter, t, first, below, (int)bf_divide_up(t->order - below, FACTOR_TILE)};
        bf_crew_each(meter->job->crew, e.tiles, solve_band, &e);
        bf_meter_each(meter, e.tiles, subtract_band, &e);
    }
    return true;
}

typedef struct inversion {
    bf_meter *meter;
    const bf_triangle *t;
    double scale;
    int64_t tiles;
    double *columns, *sums; /* a tile of the inverse for each seat, and a sum for each tile */
} inversion;

/* The tallest tiles come first. */
static void invert_tile(void *argument, int64_t index, int seat)
{
    const inversion *v = argument;
    bf_range tile = tile_of(0, v->t->order, INVERSE_TILE, v->tiles - 1 - index);
    int height = (int)(tile.first + tile.count), count = (int)tile.count;
    if (!bf_may_work(v->meter, seat, (double)height * height * count / 2))
        return;
    double *columns = v->columns + seat * v->t->order * INVERSE_TILE;
    bf_zero(columns, height * tile.count);
    for (int64_t j = 0; j < count; j++)
        columns[j * height + tile.first + j] = v->scale;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, height, count, 1,
                v->t->values, (int)v->t->pitch, columns, height);
    v->sums[index] = cblas_ddot(height * count, columns, 1, columns, 1);
}

double bf_inverse_squares(bf_meter *meter, const bf_triangle *t, double scale)
{
    bf_local_pool pool = {.error = meter->job->error};
    inversion v = {meter, t, scale, .tiles = bf_divide_up(t->order, INVERSE_TILE)};
    int64_t seats = bf_min(v.tiles, bf_crew_size(meter->job->crew));
    v.columns = bf_doubles(&pool, seats * t->order * INVERSE_TILE);
    v.sums = bf_doubles(&pool, v.tiles);
    if (!v.sums)
        return 0;
    bf_meter_each(meter, v.tiles, invert_tile, &v);
    double sum = 0;
    for (int64_t i = 0; i < v.tiles; i++)
        sum += v.sums[i];
    return sum;
}
