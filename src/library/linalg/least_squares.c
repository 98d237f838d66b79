#include "linalg/least_squares.h"

#include "base/matrix.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { BLOCK_ROWS = 248, PANEL = 16, MAX_PARTS = 8 };

/* A triangle, and room to fold blocks of rows into it; column-major, as LAPACK wants. */
typedef struct accumulator {
    int64_t width, pitch; /* pitch: of the block */
    double *triangle, *block, *work, *row, *scratch;
} accumulator;

typedef struct reduction {
    const bf_least_squares *problem;
    int64_t parts;
    accumulator accumulators[MAX_PARTS];
} reduction;

static int64_t width_of(const bf_least_squares *problem)
{
    return problem->terms + problem->targets;
}

static accumulator new_accumulator(bf_pool *pool, const bf_least_squares *problem)
{
    int64_t width = width_of(problem);
    return (accumulator){.width = width,
                         .pitch = BLOCK_ROWS,
                         .block = bf_doubles(pool, BLOCK_ROWS * width),
                         .work = bf_doubles(pool, width * 2 * PANEL),
                         .row = bf_doubles(pool, width),
                         .scratch = bf_doubles(pool, problem->scratch)};
}

/* Folds rows into the triangle and destroys them. The last `slanted` of them form a triangle. */
static void fold(const accumulator *into, double *rows, int64_t count, int64_t slanted,
                 int64_t pitch)
{
    int width = (int)into->width, panel = (int)bf_clamp(width / 8, 1, PANEL);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)count, width, (int)slanted, panel, into->triangle,
                        width, rows, (int)pitch, into->work, panel,
                        into->work + into->width * PANEL);
}

static void fold_triangle(const accumulator *into, double *triangle)
{
    fold(into, triangle, into->width, into->width, into->width);
}

static void fill_block(const bf_least_squares *problem, const accumulator *into, bf_range rows,
                       int64_t stride)
{
    for (int64_t i = 0; i < rows.count; i++) {
        problem->fill(problem->source, (rows.first + i) * stride, into->row, into->scratch);
        for (int64_t j = 0; j < into->width; j++)
            into->block[j * into->pitch + i] = into->row[j];
    }
}

static void reduce_part(void *argument, int64_t part, int seat)
{
    (void)seat;
    const reduction *all = argument;
    const accumulator *own = &all->accumulators[part];
    bf_range rows = bf_part(all->problem->rows, all->parts, part);
    for (int64_t done = 0; done < rows.count; done += BLOCK_ROWS) {
        int64_t count = bf_min(BLOCK_ROWS, rows.count - done);
        fill_block(all->problem, own, (bf_range){rows.first + done, count}, 1);
        fold(own, own->block, count, 0, BLOCK_ROWS);
    }
}

/* Each process in turn sends its triangle, as a sum to which the others add zeros. */
static void merge_processes(const bf_job *job, bf_pool *pool, const accumulator *into)
{
    int64_t size = into->width * into->width;
    double *own = bf_copy_doubles(pool, into->triangle, size), *sent = bf_doubles(pool, size);
    if (!bf_agree(job))
        return;
    bf_zero(into->triangle, size);
    for (int rank = 0; rank < bf_ranks(job); rank++) {
        for (int64_t i = 0; i < size; i++)
            sent[i] = rank == bf_rank(job) ? own[i] : 0;
        bf_sum(job, sent, size);
        fold_triangle(into, sent);
    }
}

static void reduce(const bf_job *job, bf_pool *pool, bf_least_squares *problem)
{
    int64_t width = width_of(problem);
    reduction all = {.problem = problem, .parts = 1};
    while (all.parts < MAX_PARTS && problem->rows >= all.parts * (8 * width + 512))
        all.parts *= 2;
    for (int64_t part = 0; part < all.parts; part++) {
        all.accumulators[part] = new_accumulator(pool, problem);
        all.accumulators[part].triangle =
            part ? bf_doubles(pool, width * width) : problem->triangle;
    }
    if (!bf_ok(job->error))
        return;
    for (int64_t j = problem->free_terms; j < problem->terms && bf_rank(job) == 0; j++)
        problem->triangle[j * width + j] = sqrt(problem->ridge);
    bf_crew_each(job->crew, all.parts, reduce_part, &all);
    for (int64_t part = 1; part < all.parts; part++)
        fold_triangle(&all.accumulators[0], all.accumulators[part].triangle);
    if (job->processes)
        merge_processes(job, pool, &all.accumulators[0]);
}

/* `a` holds the first `rows` rows of [A Y], column-major, with room for `width` of them. */
static bool solve_by_svd(bf_pool *pool, bf_least_squares *problem, double *a, int rows)
{
    int64_t width = width_of(problem);
    int terms = (int)problem->terms, targets = (int)problem->targets;
    double *singular = bf_doubles(pool, terms);
    if (!a || !singular)
        return false;
    for (int64_t i = 0; i < width * width; i++)
        if (!isfinite(a[i]))
            return bf_fail(pool->error, BENDFIT_ERROR_NUMERICAL,
                           "the least-squares problem overflowed; scale the data");
    double *b = a + terms * width, doubles = 0;
    lapack_int integers = 0, rank = 0;
    LAPACKE_dgelsd_work(LAPACK_COL_MAJOR, rows, terms, targets, a, (int)width, b, (int)width,
                        singular, problem->cutoff, &rank, &doubles, -1, &integers);
    double *work = bf_doubles(pool, (int64_t)doubles);
    lapack_int *integer_work = bf_allocate(pool, integers, sizeof *integer_work);
    if (!bf_ok(pool->error))
        return false;
    if (LAPACKE_dgelsd_work(LAPACK_COL_MAJOR, rows, terms, targets, a, (int)width, b, (int)width,
                            singular, problem->cutoff, &rank, work, (int)doubles, integer_work))
        return bf_fail(pool->error, BENDFIT_ERROR_NUMERICAL,
                       "the singular values did not converge (dgelsd)");
    bendfit_matrix solution = {b, terms, targets, 1, width};
    bf_read_rows(&solution, (bf_range){0, terms}, problem->solution, targets);
    problem->rank = rank;
    problem->largest = singular[0];
    problem->smallest = singular[terms - 1];
    return true;
}

/* With fewer rows than terms, the rows themselves are smaller than their triangle. */
static void solve_wide(bf_pool *pool, bf_least_squares *problem)
{
    accumulator own = new_accumulator(pool, problem);
    own.block = bf_doubles(pool, own.width * own.width);
    own.pitch = own.width;
    if (own.block)
        fill_block(problem, &own, (bf_range){0, problem->rows}, 1);
    solve_by_svd(pool, problem, own.block, (int)problem->rows);
}

bool bf_solve_least_squares(const bf_job *job, bf_pool *pool, bf_least_squares *problem)
{
    int64_t size = width_of(problem) * width_of(problem);
    bool wide = !job->processes && problem->ridge == 0 && problem->terms > 100 &&
                problem->rows < problem->terms;
    problem->triangle = wide ? NULL : bf_doubles(pool, size);
    problem->solution = bf_doubles(pool, problem->terms * problem->targets);
    bf_local_pool scratch = {.error = job->error, .bytes = pool->bytes};
    if (wide) {
        solve_wide(&scratch, problem);
    } else {
        reduce(job, &scratch, problem);
        bf_pool_free(&scratch);
        solve_by_svd(&scratch, problem, bf_copy_doubles(&scratch, problem->triangle, size),
                     (int)problem->terms);
    }
    return bf_ok(job->error);
}

void bf_solve_normal_equations(const bf_least_squares *problem, double *b)
{
    int terms = (int)problem->terms, width = (int)width_of(problem);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', terms, 1, problem->triangle, width, b, terms);
}

bool bf_leverages(const bf_job *job, bf_least_squares *problem, int64_t count, int64_t stride,
                  double *leverages)
{
    for (int64_t i = 0; i < count; i++)
        leverages[i] = 1;
    if (!problem->triangle)
        return bf_ok(job->error);
    bf_local_pool pool = {.error = job->error};
    accumulator own = new_accumulator(&pool, problem);
    own.triangle = problem->triangle;
    double *ridge = bf_doubles(&pool, own.width * own.width);
    if (bf_ok(job->error) && problem->rank < problem->terms) {
        /* A ridge well above the cutoff makes the triangle invertible. */
        for (int64_t j = 0; j < problem->terms; j++)
            ridge[j * own.width + j] = 1e3 * problem->cutoff * problem->largest;
        fold_triangle(&own, ridge);
    }
    for (int64_t first = 0; first < count && bf_ok(job->error); first += BLOCK_ROWS) {
        int rows = (int)bf_min(BLOCK_ROWS, count - first), terms = (int)problem->terms;
        fill_block(problem, &own, (bf_range){first, rows}, stride);
        cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rows, terms,
                    1, problem->triangle, (int)own.width, own.block, BLOCK_ROWS);
        for (int i = 0; i < rows; i++)
            leverages[first + i] =
                cblas_ddot(terms, own.block + i, BLOCK_ROWS, own.block + i, BLOCK_ROWS);
    }
    return bf_ok(job->error);
}
