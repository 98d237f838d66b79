#include "linalg/least_squares.h"

#include "base/matrix.h"
#include "linalg/steps.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

static double tall_work(const bf_least_squares *problem)
{
    double terms = (double)problem->terms;
    double solving = bf_suits_dgelsd(problem, problem->terms)
                         ? bf_dgelsd_work(problem, problem->terms)
                         : terms * terms * (double)bf_width_of(problem) / 2;
    return (double)problem->rows * bf_row_work(problem) + solving;
}

static void solve_tall(bf_meter *meter, bf_pool *pool, bf_least_squares *problem)
{
    const bf_job *job = meter->job;
    bf_reduce(meter, pool, problem);
    if (bf_ok(job->error) && !bf_refused(meter))
        bf_solve_triangle(meter, problem);
    if (bf_cut_short(meter) && bf_ok(job->error))
        bf_salvage(job, problem);
}

/* With fewer rows than terms, the rows themselves are smaller than their triangle. */
static void solve_few_rows(bf_meter *meter, bf_least_squares *problem)
{
    if (!bf_may_work(meter, 0, bf_dgelsd_work(problem, problem->rows))) {
        bf_salvage(meter->job, problem);
        return;
    }
    bf_local_pool pool = {.error = meter->job->error};
    int64_t rows = problem->rows, terms = problem->terms;
    bf_reader all = bf_new_reader(&pool, problem, rows);
    bf_strip y = {bf_doubles(&pool, terms * problem->targets), rows, terms, 0};
    if (!y.values)
        return;
    bf_read_strip(&all, (bf_range){0, rows}, 1);
    for (int64_t k = 0; k < problem->targets; k++)
        bf_copy(y.values + k * terms, all.strip.values + (terms + k) * rows, rows);
    bf_solve_by_dgelsd(pool.error, problem, all.strip, y);
}

/* A wide A is [F P], where F has the terms that a ridge spares. With P' = Q R, the shortest
 * coefficients of P are Q u for some u of the same length, so [F R'] can stand for A. */
typedef struct narrowing {
    int64_t free_terms, targets;
    double *rows;  /* of [A Y]; read column-major, they hold P', and later Q's reflections */
    bf_strip wide; /* P' */
    bf_triangle triangle;
    double *factors;
} narrowing;

static void fill_narrowed(const void *source, int64_t i, double *out, double *scratch)
{
    (void)scratch;
    const narrowing *n = source;
    const double *row = n->rows + i * n->wide.pitch;
    bf_copy(out, row, n->free_terms);
    out += n->free_terms;
    bf_copy(out, bf_triangle_at(&n->triangle, 0, i), n->triangle.order);
    bf_copy(out + n->triangle.order, row + n->free_terms + n->wide.rows, n->targets);
}

/* The solutions are row-major, so they are multiplied by Q' from the right. */
static void widen_solution(bf_error *error, const narrowing *n, double *narrow,
                           const bf_least_squares *problem)
{
    bf_local_pool pool = {.error = error};
    int targets = (int)n->targets, order = (int)n->triangle.order;
    int64_t spared = n->free_terms * n->targets;
    double *work = bf_doubles(&pool, BF_PANEL * n->targets);
    if (!work)
        return;
    bf_copy(problem->solution, narrow, spared);
    LAPACKE_dtpmqrt_work(LAPACK_COL_MAJOR, 'R', 'T', targets, (int)n->wide.rows, order, 0,
                         (int)bf_min(BF_PANEL, order), n->wide.values, (int)n->wide.pitch,
                         n->factors, BF_PANEL, narrow + spared, targets, problem->solution + spared,
                         targets, work);
}

static void solve_wide(bf_meter *meter, bf_pool *pool, bf_least_squares *problem)
{
    int64_t rows = problem->rows, width = bf_width_of(problem);
    int64_t free_terms = problem->ridge > 0 ? problem->free_terms : 0;
    narrowing *n = bf_allocate(pool, 1, sizeof *n);
    double *scratch = bf_doubles(pool, problem->scratch), *values = bf_doubles(pool, rows * width);
    double *triangle = bf_doubles(pool, rows * rows), *factors = bf_doubles(pool, BF_PANEL * rows);
    bf_least_squares *narrowed = bf_allocate(pool, 1, sizeof *narrowed);
    double *solution = bf_doubles(pool, (free_terms + rows) * problem->targets);
    if (!solution)
        return;
    *n = (narrowing){.free_terms = free_terms,
                     .targets = problem->targets,
                     .rows = values,
                     .wide = {values + free_terms, problem->terms - free_terms, width, 0},
                     .triangle = {triangle, rows, rows, rows},
                     .factors = factors};
    *narrowed = *problem;
    narrowed->terms = free_terms + rows;
    narrowed->fill = fill_narrowed;
    narrowed->source = n;
    narrowed->solution = solution;
    meter->total = (double)rows * (double)width * (double)(rows + 30) + tall_work(narrowed);

    for (int64_t i = 0; i < rows && bf_may_work(meter, 0, 30 * (double)width); i++)
        problem->fill(problem->source, i, values + i * width, scratch);
    bf_fold_strip(meter, &n->triangle, n->wide, factors);
    if (bf_refused(meter)) {
        bf_salvage(meter->job, problem);
        return;
    }
    solve_tall(meter, pool, narrowed);
    problem->narrowed = problem->ridge > 0 ? narrowed : NULL;
    problem->cut_short = narrowed->cut_short;
    problem->by_dgelsd = narrowed->by_dgelsd;
    problem->largest = narrowed->largest;
    /* The ridge alone holds the directions that Q leaves out. */
    bool held = sqrt(problem->ridge) > problem->cutoff * problem->largest;
    problem->rank = narrowed->rank + (held ? problem->terms - narrowed->terms : 0);
    widen_solution(pool->error, n, solution, problem);
}

bool bf_solve_least_squares(const bf_job *job, bf_pool *pool, bf_least_squares *problem)
{
    int64_t rows = problem->rows, terms = problem->terms;
    bf_meter meter = {.job = job, .total = tall_work(problem)};
    problem->solution = bf_doubles(pool, terms * problem->targets);
    if (!problem->solution)
        return false;
    bool wide = !job->processes && terms > 100 && rows < terms;
    if (wide && problem->ridge == 0 && bf_suits_dgelsd(problem, rows))
        solve_few_rows(&meter, problem);
    else if (wide && 3 * rows <= 2 * terms && !bf_suits_dgelsd(problem, terms))
        solve_wide(&meter, pool, problem);
    else
        solve_tall(&meter, pool, problem);
    /* The solution passes through every row, so there is nothing to refine and no leverage. */
    if (wide && problem->ridge == 0)
        problem->triangle.values = NULL;
    return bf_ok(job->error);
}

void bf_solve_normal_equations(const bf_least_squares *problem, double *b)
{
    const bf_triangle *t = &problem->triangle;
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', (int)t->order, 1, t->values, (int)t->pitch, b,
                        (int)t->order);
}

bool bf_leverages(const bf_job *job, bf_least_squares *problem, int64_t count, int64_t stride,
                  double *leverages)
{
    const double most_at_once = 4e9;
    for (int64_t i = 0; i < count; i++)
        leverages[i] = 1;
    if (problem->narrowed)
        problem = problem->narrowed;
    const bf_triangle *t = &problem->triangle;
    if (!t->values)
        return bf_ok(job->error);
    double each = (double)t->order * (double)t->order / 2;
    int height = (int)fmax(1, fmin(BF_STRIP_ROWS, most_at_once / each)), terms = (int)t->order;
    bf_meter meter = {.job = job, .total = (double)count * each};
    bf_local_pool pool = {.error = job->error};
    bf_reader reader = bf_new_reader(&pool, problem, height);
    /* A ridge well above the cutoff makes the triangle invertible. The other way has folded one. */
    if (problem->by_dgelsd && problem->rank < problem->terms)
        bf_add_ridge(&meter, problem, 1e3 * problem->cutoff * problem->largest);
    for (int64_t first = 0; first < count && bf_ok(job->error); first += height) {
        int rows = (int)bf_min(height, count - first);
        if (!bf_may_work(&meter, 0, rows * each))
            break;
        bf_read_strip(&reader, (bf_range){first, rows}, stride);
        double *a = reader.strip.values;
        cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rows, terms,
                    1, t->values, (int)t->pitch, a, height);
        for (int i = 0; i < rows; i++)
            leverages[first + i] = cblas_ddot(terms, a + i, height, a + i, height);
    }
    return bf_ok(job->error);
}
