#include "model/doubt.h"

#include "base/matrix.h"
#include "linalg/blas.h"

/* A file's ridge may be just too small for another machine's rounding. */
static bool factorise(bf_pool *pool, const bf_kernels *kernels, bf_doubt *doubt)
{
    const bf_centres *centres = doubt->kernel.data;
    int64_t n = centres->count;
    double *v = bf_doubles(pool, centres->inputs),
           *matrix = doubt->factor = bf_doubles(pool, n * n);
    for (int tries = 0; matrix && tries < 8; tries++) {
        bf_kernel_matrix(kernels, centres, v, matrix);
        for (int64_t i = 0; i < n; i++)
            matrix[i * n + i] += doubt->ridge * pow(10, tries);
        if (bf_cholesky(n, matrix))
            return true;
    }
    return bf_fail(pool->error, BENDFIT_ERROR_NUMERICAL, "the kernel matrix has no factor");
}

/* Each next centre is the farthest from those before it. */
static void spread_out(const bf_centres *all, double *nearest, int64_t count, int64_t *chosen)
{
    for (int64_t i = 0; i < all->count; i++)
        nearest[i] = INFINITY;
    for (int64_t c = 0, next = 0; c < count; c++) {
        chosen[c] = next;
        nearest[next] = -1;
        for (int64_t i = 0; i < all->count; i++) {
            double squares = 0;
            for (const double *row = all->values; row < all->values + all->inputs * all->pitch;
                 row += all->pitch)
                squares += (row[i] - row[chosen[c]]) * (row[i] - row[chosen[c]]);
            nearest[i] = squares < nearest[i] ? squares : nearest[i];
            next = nearest[i] > nearest[next] ? i : next;
        }
    }
}

bool bf_doubt_of(const bf_job *job, bf_pool *pool, const bf_core *kernel, int64_t centres,
                 double ridge, int64_t *chosen, bf_doubt *doubt)
{
    bf_centres first = *(const bf_centres *)kernel->data, *all = &first;
    first.count = centres;
    int64_t count = bf_min(all->count, BF_DOUBT_CENTRES);
    bf_local_pool scratch = {.error = pool->error};
    double *nearest = bf_doubles(&scratch, all->count);
    *doubt = (bf_doubt){{.inputs = kernel->inputs, .outputs = 1}, ridge, NULL};
    bf_centres *own = bf_core_as_kernel(pool, &doubt->kernel, count, all->bandwidth, all->warps, 0);
    if (!own)
        return false;
    spread_out(all, nearest, count, chosen);
    for (int64_t j = 0; j < all->inputs; j++)
        for (int64_t c = 0; c < count; c++)
            own->values[j * own->pitch + c] = all->values[j * all->pitch + chosen[c]];
    return factorise(pool, job->kernels, doubt);
}

enum { TILE_ROWS = 64 };

typedef struct request {
    const bf_job *job;
    const bf_doubt *doubt;
    const bf_rows *rows;
    double *memory, *deviations;
    int64_t seat_size;
} request;

static void doubt_tile(void *argument, int64_t tile, int seat)
{
    const request *r = argument;
    const bf_centres *centres = r->doubt->kernel.data;
    int64_t first = tile * TILE_ROWS, count = bf_min(TILE_ROWS, r->rows->count - first);
    double *v = r->memory + seat * r->seat_size, *bumps = v + bf_padded(centres->inputs);
    for (int64_t i = 0; i < count; i++)
        bf_bumps(r->job->kernels, centres, bf_row(r->rows, first + i), v,
                 bumps + i * centres->pitch);
    bf_solve_rows(centres->count, r->doubt->factor, false, count, bumps, centres->pitch);
    for (int64_t i = 0; i < count; i++, bumps += centres->pitch)
        r->deviations[first + i] =
            sqrt(r->doubt->ridge + fmax(0, 1 - bf_dot(bumps, bumps, centres->count)));
}

void bf_doubt_at(const bf_job *job, const bf_doubt *doubt, const bf_rows *rows, double *deviations)
{
    const bf_centres *centres = doubt->kernel.data;
    bf_local_pool pool = {.error = job->error};
    int64_t size = bf_padded(centres->inputs) + bf_min(rows->count, TILE_ROWS) * centres->pitch;
    request r = {job,        doubt, rows, bf_doubles(&pool, size * bf_crew_size(job->crew)),
                 deviations, size};
    if (r.memory)
        bf_crew_each(job->crew, bf_divide_up(rows->count, TILE_ROWS), doubt_tile, &r);
}

void bf_doubt_left_out(bf_error *error, const bf_doubt *doubt, const int64_t *chosen,
                       double *deviations)
{
    int64_t n = ((const bf_centres *)doubt->kernel.data)->count;
    bf_local_pool pool = {.error = error};
    double *factor = bf_copy_doubles(&pool, doubt->factor, n * n), *diagonal = bf_doubles(&pool, n);
    if (!diagonal)
        return;
    bf_cholesky_inverse_diagonal(n, factor, diagonal);
    for (int64_t i = 0; i < n; i++)
        deviations[chosen[i]] = 1 / sqrt(diagonal[i]);
}

json_t *bf_encode_doubt(const bf_doubt *doubt)
{
    return json_pack("{sf so}", "ridge", doubt->ridge, "shape",
                     bf_kernel_family.encode(&doubt->kernel));
}

bool bf_decode_doubt(bf_pool *pool, json_t *object, int64_t inputs, bf_doubt *doubt)
{
    json_t *shape = NULL;
    doubt->kernel = (bf_core){.inputs = inputs, .outputs = 1};
    if (!bf_json_unpack(pool->error, object, "doubt", "{sF so}", "ridge", &doubt->ridge, "shape",
                        &shape) ||
        !bf_kernel_family.decode(pool, NULL, shape, &doubt->kernel))
        return false;
    if (!(doubt->ridge > 0) || doubt->kernel.parameters > BF_DOUBT_CENTRES)
        return bf_damaged(pool->error, "doubt", "needs a positive ridge, and at most 512 centres");
    bf_blas_enter();
    factorise(pool, bf_best_kernels(), doubt);
    bf_blas_leave();
    return bf_ok(pool->error);
}
