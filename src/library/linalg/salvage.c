/* The best solution that can be had at once after a stop. The leading k x k part of a triangle
 * [R Z] solves for the first k terms on the rows so far, and its prediction for a row a is the sum
 * of the first k products of a R^-1 with Z. So one substitution scores every k on a sample of rows,
 * and the best is taken. It may be 0. */
#include "base/matrix.h"
#include "linalg/steps.h"

#include <cblas.h>
#include <math.h>

/* Terms that are tried from a triangle at hand, and from one that must first be made. */
enum { MOST_TERMS = 2048, FRESH_TERMS = 256 };

/* With many targets, scoring is dear, and terms are added several at a time. */
enum { TARGETS_PER_STEP = 128 };

/* A row that was not folded in can have a leverage above 1. */
static const double LEAST_FREEDOM = 0.1;

/* A term is passed over if so little of it is new. */
static const double DEPENDENT = 1e-10;

/* A huge diagonal gives such a term a coefficient of nearly 0. */
static void pass_over_dependent(const bf_triangle *t, int64_t terms)
{
    for (int64_t j = 0; j < terms; j++) {
        double *diagonal = bf_triangle_at(t, j, j);
        if (!(fabs(*diagonal) > DEPENDENT * cblas_dnrm2((int)j, bf_triangle_at(t, 0, j), 1)))
            *diagonal = 1e300;
    }
}

/* The sample is what the spreading order comes to last, but it may have been folded in all the
 * same. So each residual is raised to what it would then be had its row been left out. */
static double left_out_error(const double *residuals, const double *leverages, int rows,
                             int targets)
{
    double sum = 0, raised[BF_STRIP_ROWS];
    for (int i = 0; i < rows; i++)
        raised[i] = 1 / fmax(1 - leverages[i], LEAST_FREEDOM);
    for (int k = 0; k < targets; k++, residuals += rows)
        for (int i = 0; i < rows; i++)
            sum += residuals[i] * raised[i] * residuals[i] * raised[i];
    return sum;
}

static int64_t count_useful_terms(const bf_least_squares *problem, bf_reader *sample, int64_t most)
{
    const bf_triangle *t = &problem->triangle;
    int rows = (int)sample->strip.pitch, targets = (int)problem->targets;
    bf_read_strip(sample, (bf_range){problem->rows - rows, rows},
                  bf_spreading_stride(problem->rows));
    double *a = sample->strip.values, *residuals = a + problem->terms * rows;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rows, (int)most,
                1, t->values, (int)t->pitch, a, rows);
    double leverages[BF_STRIP_ROWS] = {0},
           least = left_out_error(residuals, leverages, rows, targets);
    int64_t best = 0, step = 1 + targets / TARGETS_PER_STEP;
    for (int64_t k = 0; k < most; k += step) {
        int64_t count = bf_min(step, most - k);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, targets, (int)count, -1,
                    a + k * rows, rows, bf_triangle_at(t, k, t->order), (int)t->pitch, 1, residuals,
                    rows);
        for (int64_t at = k * rows; at < (k + count) * rows; at++)
            leverages[at % rows] += a[at] * a[at];
        double error = left_out_error(residuals, leverages, rows, targets);
        best = error < least ? k + count : best;
        least = fmin(least, error);
    }
    return best;
}

/* Writes the leading rows of the solution. */
static void solve_leading(bf_error *error, const bf_least_squares *problem)
{
    const bf_triangle *t = &problem->triangle;
    bf_local_pool pool = {.error = error};
    bf_reader sample = bf_new_reader(&pool, problem, bf_min(BF_STRIP_ROWS, problem->rows));
    if (!sample.strip.values || problem->rows == 0)
        return;
    /* Nearer to passing through every row, the residuals no longer tell. */
    int64_t most = bf_min(bf_min(MOST_TERMS, problem->terms), (problem->rows + 1) / 2);
    pass_over_dependent(t, most);
    int64_t terms = count_useful_terms(problem, &sample, most);
    double *z = bf_triangle_at(t, 0, t->order);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)terms,
                (int)problem->targets, 1, t->values, (int)t->pitch, z, (int)t->pitch);
    bf_read_rows(&(bendfit_matrix){z, terms, problem->targets, 1, t->pitch}, (bf_range){0, terms},
                 problem->solution, problem->targets);
}

static int64_t fresh_terms(const bf_least_squares *whole)
{
    return bf_min(FRESH_TERMS, whole->terms);
}

static void fill_leading(const void *source, int64_t row, double *out, double *scratch)
{
    const bf_least_squares *whole = source;
    double *all = scratch + whole->scratch;
    whole->fill(whole->source, row, all, scratch);
    bf_copy(out, all, fresh_terms(whole));
    bf_copy(out + fresh_terms(whole), all + whole->terms, whole->targets);
}

/* A new meter grants a little more work. */
static void solve_afresh(const bf_job *job, const bf_least_squares *whole)
{
    bf_local_pool pool = {.error = job->error};
    bf_least_squares leading = *whole;
    leading.terms = fresh_terms(whole);
    leading.fill = fill_leading;
    leading.source = whole;
    leading.scratch += bf_width_of(whole);
    bf_reduce(&(bf_meter){.job = job, .total = 1}, &pool, &leading);
    solve_leading(job->error, &leading);
}

/* Each process has a triangle of its own, so their solutions are averaged. */
void bf_salvage(const bf_job *job, bf_least_squares *problem)
{
    int64_t size = problem->terms * problem->targets;
    bf_zero(problem->solution, size);
    if (problem->triangle.values)
        solve_leading(job->error, problem);
    else
        solve_afresh(job, problem);
    double rows = (double)problem->rows;
    bf_sum(job, &rows, 1);
    cblas_dscal((int)size, (double)problem->rows / rows, problem->solution, 1);
    bf_sum(job, problem->solution, size);
    problem->cut_short = true;
    problem->triangle.values = NULL;
}
