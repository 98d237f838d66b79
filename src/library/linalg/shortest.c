/* The shortest solution of R c = Z, where singular values below a cutoff count as zero.
 *
 * dgelsd gives it if R is small, and back-substitution if R is well conditioned. Otherwise a ridge
 * r^2 at the cutoff is folded in, which leaves S with S'S = R'R + r^2. That weighs the direction of
 * each singular value s by f = s^2 / (s^2 + r^2). Where s is mere rounding, the noise in Z still
 * gives a huge coefficient, so the solution is multiplied a few times more by
 *     F = 1 - r^2 (S'S)^-1,
 * whose eigenvalues are the f. The trace of F is the rank. */
#include "base/matrix.h"
#include "base/random.h"
#include "linalg/steps.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { POWER_STEPS = 3, FILTER_STEPS = 3, TARGET_TILE = 32 };

/* Memory, not arithmetic, limits a solve for fewer columns than this. */
enum { LEAST_COLUMNS = 16 };

/* An estimate of the smallest singular value is trusted this far above the cutoff. */
static const double MARGIN = 30;

static bool check_finite(bf_error *error, bf_strip a, int64_t columns)
{
    bool finite = true;
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = 0; i < a.rows; i++)
            finite &= isfinite(a.values[j * a.pitch + i]) != 0;
    return finite || bf_fail(error, BENDFIT_ERROR_NUMERICAL,
                             "the least-squares problem overflowed; scale the data");
}

static void keep_solution(const bf_least_squares *problem, const double *columns, int64_t pitch)
{
    bendfit_matrix solution = {columns, problem->terms, problem->targets, 1, pitch};
    bf_read_rows(&solution, (bf_range){0, problem->terms}, problem->solution, problem->targets);
}

void bf_solve_by_dgelsd(bf_error *error, bf_least_squares *problem, bf_strip a, bf_strip y)
{
    bf_local_pool pool = {.error = error};
    int rows = (int)a.rows, terms = (int)problem->terms, targets = (int)problem->targets;
    double *singular = bf_doubles(&pool, terms), doubles = 0;
    if (!singular || !check_finite(error, a, terms) || !check_finite(error, y, targets))
        return;
    lapack_int integers = 0, rank = 0;
    LAPACKE_dgelsd_work(LAPACK_COL_MAJOR, rows, terms, targets, a.values, (int)a.pitch, y.values,
                        (int)y.pitch, singular, problem->cutoff, &rank, &doubles, -1, &integers);
    double *work = bf_doubles(&pool, (int64_t)doubles);
    lapack_int *integer_work = bf_allocate(&pool, integers, sizeof *integer_work);
    if (!integer_work)
        return;
    if (LAPACKE_dgelsd_work(LAPACK_COL_MAJOR, rows, terms, targets, a.values, (int)a.pitch,
                            y.values, (int)y.pitch, singular, problem->cutoff, &rank, work,
                            (int)doubles, integer_work))
        bf_fail(error, BENDFIT_ERROR_NUMERICAL, "the singular values did not converge (dgelsd)");
    keep_solution(problem, y.values, y.pitch);
    problem->by_dgelsd = true;
    problem->rank = rank;
    problem->largest = singular[0];
    problem->smallest = singular[terms - 1];
}

static double solving_work(const bf_triangle *t, int64_t columns)
{
    return (double)t->order * (double)t->order * (double)bf_max(columns, LEAST_COLUMNS) / 2;
}

/* The largest singular value of R or of its inverse, from below, by the power method. */
static double estimate_norm(bf_meter *meter, const bf_triangle *t, bool inverse, double *x)
{
    int n = (int)t->order;
    bf_random random = {0};
    for (int i = 0; i < n; i++)
        x[i] = bf_random_normal(&random);
    double norm = cblas_dnrm2(n, x, 1);
    for (int step = 0; step < 2 * POWER_STEPS && norm > 0 && isfinite(norm); step++) {
        if (!bf_may_work(meter, 0, solving_work(t, 1)))
            break;
        cblas_dscal(n, 1 / norm, x, 1);
        (inverse ? cblas_dtrsv : cblas_dtrmv)(CblasColMajor, CblasUpper,
                                              step % 2 ? CblasTrans : CblasNoTrans, CblasNonUnit, n,
                                              t->values, (int)t->pitch, x, 1);
        norm = cblas_dnrm2(n, x, 1);
    }
    return norm > 0 || !inverse ? norm : INFINITY;
}

typedef struct substitution {
    bf_meter *meter;
    const bf_triangle *t;
    double root; /* r, or 0 */
    double *solution, *spare;
} substitution;

/* Replaces the columns by scale S^-1, or its transpose, times them. */
static void substitute(const substitution *s, int seat, bool transposed, double scale,
                       double *columns, int64_t count)
{
    if (bf_may_work(s->meter, seat, solving_work(s->t, count)))
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, transposed ? CblasTrans : CblasNoTrans,
                    CblasNonUnit, (int)s->t->order, (int)count, scale, s->t->values,
                    (int)s->t->pitch, columns, (int)s->t->order);
}

static void solve_targets(void *argument, int64_t index, int seat)
{
    const substitution *s = argument;
    int64_t n = s->t->order, first = index * TARGET_TILE;
    int64_t count = bf_min(TARGET_TILE, s->t->width - n - first);
    double *c = s->solution + first * n, *spare = s->spare + first * n;
    for (int64_t k = 0; k < count; k++)
        bf_copy(c + k * n, bf_triangle_at(s->t, 0, n + first + k), n);
    substitute(s, seat, false, 1, c, count);
    for (int step = 0; step < FILTER_STEPS && s->root > 0; step++) {
        bf_copy(spare, c, count * n);
        substitute(s, seat, true, s->root, spare, count);
        substitute(s, seat, false, s->root, spare, count);
        cblas_daxpy((int)(count * n), -1, spare, 1, c, 1);
    }
}

static void solve_large(bf_meter *meter, bf_least_squares *problem)
{
    const bf_triangle *t = &problem->triangle;
    bf_local_pool pool = {.error = meter->job->error};
    substitution s = {meter, t, .solution = bf_doubles(&pool, t->order * problem->targets)};
    s.spare = bf_doubles(&pool, t->order * problem->targets);
    if (!s.spare ||
        !check_finite(pool.error, (bf_strip){t->values, t->order, t->pitch, 0}, t->width))
        return;
    problem->largest = estimate_norm(meter, t, false, s.spare);
    if (problem->largest == 0)
        return;
    problem->smallest = 1 / estimate_norm(meter, t, true, s.spare);
    if (problem->smallest <= MARGIN * problem->cutoff * problem->largest) {
        /* Together the weights reach one half at about the cutoff. */
        s.root = problem->cutoff * problem->largest / sqrt(2 + FILTER_STEPS);
        bf_fold_ridge(meter, t, s.root);
    }
    bf_meter_each(meter, bf_divide_up(problem->targets, TARGET_TILE), solve_targets, &s);
    keep_solution(problem, s.solution, t->order);
    problem->rank = t->order - (s.root > 0 ? llround(bf_inverse_squares(meter, t, s.root)) : 0);
}

void bf_solve_triangle(bf_meter *meter, bf_least_squares *problem)
{
    const bf_triangle *t = &problem->triangle;
    if (!bf_suits_dgelsd(problem, t->order)) {
        solve_large(meter, problem);
    } else if (bf_may_work(meter, 0, bf_dgelsd_work(problem, t->order))) {
        bf_local_pool pool = {.error = meter->job->error};
        double *copy = bf_copy_doubles(&pool, t->values, t->pitch * t->width);
        if (copy)
            bf_solve_by_dgelsd(pool.error, problem, (bf_strip){copy, t->order, t->pitch, 0},
                               (bf_strip){copy + t->order * t->pitch, t->order, t->pitch, 0});
    }
}
