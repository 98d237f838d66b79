#include "optim/gauss_newton.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "linalg/triangle.h"

#include <math.h>

enum { BLOCK_LINES = 256, MAX_PARTS = 8 };
static const double MAX_BYTES = 4e9;

/* What one call of BLAS or LAPACK may take on, since nothing interrupts it: a factor of this order,
 * or a product of so many multiply-adds. */
enum { MAX_PLAIN_ORDER = 2048 };
static const double MAX_PRODUCT = 4e9;

struct bf_gauss_newton {
    bf_residuals *residuals;
    bf_meter *meter;
    const double *theta;
    bool dual, single;
    int64_t order;      /* of the system */
    int64_t side;       /* of `gram`, which in the first form is [J r]' [J r] */
    int64_t pitch;      /* between lines of [J r] */
    int64_t block_rows; /* of the table, in one block of lines */
    int64_t parts;
    double *lines[MAX_PARTS], *gram[MAX_PARTS];
    float *rounded[MAX_PARTS];        /* room for both in single precision, if that is allowed */
    double *factor, *gradient, *work; /* gradient: J'r */
    /* For a correction: where it starts, each part's residuals there and their J'r, and its pull.
     */
    const double *trial;
    double *misfits[MAX_PARTS], *sums[MAX_PARTS], *pull;
};

bf_gauss_newton *bf_gauss_newton_new(bf_residuals *residuals, bf_pool *pool)
{
    int64_t unknowns = residuals->unknowns, rows = residuals->rows;
    bf_gauss_newton plan = {.residuals = residuals, .pitch = bf_padded(unknowns + 1) + BF_LANES};
    plan.dual = !residuals->job->processes && residuals->count < (double)unknowns;
    plan.order = plan.dual ? rows * residuals->per_row : unknowns;
    plan.side = plan.dual ? plan.order : unknowns + 1;
    plan.block_rows = plan.dual ? rows : bf_divide_up(BLOCK_LINES, residuals->per_row);
    plan.parts = 1;
    while (!plan.dual && plan.parts < (unknowns > 2048 ? 2 : MAX_PARTS) &&
           rows >= plan.parts * plan.parts * 2 * plan.block_rows)
        plan.parts *= 2;

    double square = (double)plan.side * (double)plan.side;
    double block = (double)(plan.block_rows * residuals->per_row) * (double)plan.pitch;
    double rounded = residuals->may_round && !plan.dual ? square + block : 0;
    double bytes = sizeof(double) * ((double)plan.parts * (square + block + rounded / 2) + square);
    if (bytes > MAX_BYTES) {
        bf_fail(
            pool->error, BENDFIT_ERROR_MEMORY,
            "lm needs %.0f bytes for %lld parameters, and its limit is %.0f; use lbfgs or adam, "
            "or fewer units",
            bytes, (long long)unknowns, MAX_BYTES);
        return NULL;
    }
    for (int64_t part = 0; part < plan.parts; part++) {
        plan.lines[part] = bf_doubles(pool, (int64_t)block);
        plan.gram[part] = bf_doubles(pool, (int64_t)square);
        plan.misfits[part] = bf_doubles(pool, plan.block_rows * residuals->per_row);
        plan.sums[part] = bf_doubles(pool, unknowns);
        if (rounded > 0)
            plan.rounded[part] = bf_allocate(pool, (int64_t)rounded, sizeof(float));
    }
    plan.pull = bf_doubles(pool, unknowns);
    plan.factor = bf_doubles(pool, (int64_t)square);
    plan.gradient = bf_doubles(pool, unknowns);
    plan.work = bf_doubles(pool, plan.order);
    bf_gauss_newton *system = bf_allocate(pool, 1, sizeof *system);
    if (system)
        *system = plan;
    return system;
}

/* How many lines of this work each go into one product. */
static int64_t lines_at_once(double work)
{
    return (int64_t)fmax(BF_LANES, MAX_PRODUCT / work);
}

/* At the system's theta or, if `bare`, the residuals alone at its trial. */
static void linearise(const bf_gauss_newton *system, int seat, bf_range rows, bool bare,
                      double *lines)
{
    const double entry_work = bare ? 2 : 20;
    bf_residuals *residuals = system->residuals;
    int64_t pitch = bare ? 1 : system->pitch;
    for (int64_t done = 0; done < rows.count; done += residuals->tile_rows) {
        bf_range tile = {rows.first + done, bf_min(residuals->tile_rows, rows.count - done)};
        if (!bf_may_work(system->meter, seat,
                         entry_work * (double)(tile.count * residuals->per_row * system->pitch)))
            return;
        residuals->linearise(residuals, seat, bare ? system->trial : system->theta, tile, bare,
                             lines + done * residuals->per_row * pitch, pitch);
    }
}

static void sum_lines(const bf_gauss_newton *system, int seat, int64_t part, int64_t lines)
{
    double each = (double)system->side * (double)system->side / 2;
    for (int64_t done = 0; done < lines; done += lines_at_once(each)) {
        int64_t count = bf_min(lines_at_once(each), lines - done);
        bf_operand block = {system->lines[part] + done * system->pitch, system->pitch};
        if (!bf_may_work(system->meter, seat, (double)count * each))
            return;
        if (system->single)
            bf_add_single_gram(system->side, count, block, system->gram[part],
                               system->rounded[part]);
        else
            bf_add_column_gram(system->side, count, block, system->gram[part]);
    }
}

/* Sums [J r]' [J r] or, for a correction, J' times the residuals at its trial. */
static void sum_part(void *argument, int64_t part, int seat)
{
    const bf_gauss_newton *system = argument;
    const bf_residuals *residuals = system->residuals;
    bf_range rows = bf_part(residuals->rows, system->parts, part);
    if (system->trial)
        bf_zero(system->sums[part], residuals->unknowns);
    else
        bf_zero(system->gram[part], system->side * system->side);
    for (int64_t done = 0; done < rows.count && !bf_refused(system->meter);
         done += system->block_rows) {
        bf_range block = {rows.first + done, bf_min(system->block_rows, rows.count - done)};
        linearise(system, seat, block, false, system->lines[part]);
        if (!system->trial) {
            sum_lines(system, seat, part, block.count * residuals->per_row);
            continue;
        }
        linearise(system, seat, block, true, system->misfits[part]);
        bf_add_row_product(residuals->unknowns, block.count * residuals->per_row,
                           system->misfits[part], (bf_operand){system->lines[part], system->pitch},
                           system->sums[part]);
    }
}

static void form_primal(bf_gauss_newton *system)
{
    const bf_job *job = system->residuals->job;
    int64_t side = system->side;
    bf_meter_each(system->meter, system->parts, sum_part, system);
    for (int64_t part = 1; part < system->parts && !bf_refused(system->meter); part++)
        for (int64_t i = 0; i < side; i++)
            for (int64_t j = 0; j <= i; j++)
                system->gram[0][i * side + j] += system->gram[part][i * side + j];
    bf_sum(job, system->gram[0], side * side);
    bf_copy(system->gradient, system->gram[0] + (side - 1) * side, side - 1);
}

static int64_t dual_bands(const bf_gauss_newton *system)
{
    double longest = (double)system->order * (double)system->residuals->unknowns;
    return bf_divide_up(system->order, bf_min(BLOCK_LINES, lines_at_once(longest)));
}

/* The longest rows of the triangle come first. */
static void form_band(void *argument, int64_t band, int seat)
{
    const bf_gauss_newton *system = argument;
    int64_t unknowns = system->residuals->unknowns;
    bf_range rows = bf_part(system->order, dual_bands(system), dual_bands(system) - 1 - band);
    if (bf_may_work(system->meter, seat,
                    (double)((rows.first + rows.count) * rows.count * unknowns)))
        bf_row_gram(system->order, unknowns, (bf_operand){system->lines[0], system->pitch}, rows,
                    system->gram[0]);
}

static void form_dual(bf_gauss_newton *system)
{
    int64_t unknowns = system->residuals->unknowns;
    bf_operand jacobian = {system->lines[0], system->pitch};
    linearise(system, 0, (bf_range){0, system->block_rows}, false, system->lines[0]);
    bf_meter_each(system->meter, dual_bands(system), form_band, system);
    for (int64_t i = 0; i < system->order; i++)
        system->work[i] = jacobian.data[i * system->pitch + unknowns];
    bf_product(1, unknowns, system->order, (bf_operand){system->work, 0}, jacobian,
               system->gradient, 0);
}

double bf_gauss_newton_form(bf_gauss_newton *system, bf_meter *meter, const double *theta,
                            bool single)
{
    system->single = single;
    system->meter = meter;
    system->theta = theta;
    system->trial = NULL;
    system->residuals->prepare(system->residuals, theta);
    if (system->dual)
        form_dual(system);
    else
        form_primal(system);
    double trace = 0;
    for (int64_t i = 0; i < system->order; i++)
        trace += system->gram[0][i * system->side + i];
    return trace / (double)system->residuals->unknowns;
}

/* The step for these residuals, in the dual form. */
static void solve_dual(bf_gauss_newton *system, const double *misfits, int64_t stride,
                       const double *pull, double *step)
{
    int64_t unknowns = system->residuals->unknowns;
    bf_operand jacobian = {system->lines[0], system->pitch};
    double *side = system->work;
    bf_matrix_vector(system->order, unknowns, jacobian, pull, side);
    for (int64_t i = 0; i < system->order; i++)
        side[i] -= misfits[i * stride];
    bf_cholesky_solve(system->order, system->factor, side);
    bf_product(1, unknowns, system->order, (bf_operand){side, 0}, jacobian, step, 0);
    for (int64_t j = 0; j < unknowns; j++)
        step[j] -= pull[j];
}

/* The step for this J'r, which may lie in `step`. */
static void solve_primal(const bf_gauss_newton *system, const double *gradient, double shift,
                         const double *pull, double *step)
{
    for (int64_t j = 0; j < system->order; j++)
        step[j] = -gradient[j] - shift * pull[j];
    bf_cholesky_solve(system->order, system->factor, step);
}

static bf_triangle factor_of(const bf_gauss_newton *system)
{
    return (bf_triangle){system->factor, system->order, system->order, system->order};
}

/* Every process factorises the same matrix, but any of them may meet a stop on its own. */
static bool factorise(const bf_gauss_newton *system)
{
    if (system->order <= MAX_PLAIN_ORDER) {
        bf_may_work(system->meter, 0, pow((double)system->order, 3) / 6);
        return bf_cholesky(system->order, system->factor);
    }
    bf_triangle factor = factor_of(system);
    bool found = bf_factorise_triangle(system->meter, &factor);
    return !bf_cut_short(system->meter) && found;
}

double bf_gauss_newton_solve(bf_gauss_newton *system, double shift, const double *pull,
                             double *step)
{
    int64_t order = system->order, unknowns = system->residuals->unknowns;
    for (int64_t i = 0; i < order; i++) {
        bf_copy(system->factor + i * order, system->gram[0] + i * system->side, i + 1);
        system->factor[i * order + i] += shift;
    }
    if (!factorise(system))
        return NAN;
    if (system->dual)
        solve_dual(system, system->lines[0] + unknowns, system->pitch, pull, step);
    else
        solve_primal(system, system->gradient, shift, pull, step);
    double fall = 0;
    for (int64_t j = 0; j < unknowns; j++)
        fall += step[j] * (shift * (step[j] - pull[j]) - system->gradient[j]);
    return fall;
}

void bf_gauss_newton_correct(bf_gauss_newton *system, double shift, const double *pull,
                             const double *trial, double *step)
{
    int64_t unknowns = system->residuals->unknowns;
    double *more = system->sums[0];
    system->trial = trial;
    for (int64_t j = 0; j < unknowns; j++)
        system->pull[j] = pull[j] + step[j];
    if (system->dual) {
        linearise(system, 0, (bf_range){0, system->block_rows}, true, system->misfits[0]);
        solve_dual(system, system->misfits[0], 1, system->pull, more);
    } else {
        bf_meter_each(system->meter, system->parts, sum_part, system);
        for (int64_t part = 1; part < system->parts; part++)
            for (int64_t j = 0; j < unknowns; j++)
                more[j] += system->sums[part][j];
        bf_sum(system->residuals->job, more, unknowns);
        solve_primal(system, more, shift, system->pull, more);
    }
    for (int64_t j = 0; j < unknowns; j++)
        step[j] += more[j];
}

double bf_gauss_newton_determined(bf_gauss_newton *system, double shift)
{
    if (system->order > MAX_PLAIN_ORDER) {
        bf_triangle factor = factor_of(system);
        double undetermined = bf_inverse_squares(system->meter, &factor, sqrt(shift));
        bf_agree(system->meter->job);
        return (double)system->order - undetermined;
    }
    bf_cholesky_inverse_diagonal(system->order, system->factor, system->work);
    double trace = 0;
    for (int64_t i = 0; i < system->order; i++)
        trace += 1 - shift * system->work[i];
    return trace;
}
