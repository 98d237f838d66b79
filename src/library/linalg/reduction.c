/* From the rows of [A Y] to their triangle. If it is small, each thread folds a part of the rows
 * into a triangle of its own, and these are merged (Demmel, Grigori, Hoemmen and Langou 2012).
 * Otherwise there is one, and the threads share its columns. */
#include "base/matrix.h"
#include "linalg/steps.h"

#include <lapacke.h>
#include <math.h>

enum { SMALL_PANEL = 16, MAX_PARTS = 8, FEW_TARGETS = 128 };

bf_reader bf_new_reader(bf_pool *pool, const bf_least_squares *problem, int64_t most_rows)
{
    bf_reader reader = {.problem = problem, .strip.pitch = most_rows};
    reader.scratch = bf_doubles(pool, problem->scratch);
    reader.row = bf_doubles(pool, bf_width_of(problem));
    reader.strip.values = bf_doubles(pool, most_rows * bf_width_of(problem));
    return reader;
}

void bf_read_strip(bf_reader *reader, bf_range range, int64_t stride)
{
    const bf_least_squares *problem = reader->problem;
    int64_t width = bf_width_of(problem), pitch = reader->strip.pitch;
    int64_t row = range.count ? range.first * stride % problem->rows : 0;
    reader->strip.rows = range.count;
    for (int64_t i = 0; i < range.count; i++) {
        problem->fill(problem->source, row, reader->row, reader->scratch);
        for (int64_t j = 0; j < width; j++)
            reader->strip.values[j * pitch + i] = reader->row[j];
        row += row + stride < problem->rows ? stride : stride - problem->rows;
    }
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Multiples of the golden ratio keep furthest apart. */
int64_t bf_spreading_stride(int64_t count)
{
    int64_t stride = (int64_t)(0.6180339887 * (double)count);
    while (count > 1 && common_divisor(count, stride) > 1)
        stride++;
    return stride;
}

/* A small triangle is square: it goes on through the targets, which is a waste if they are many. */
static bool is_small(const bf_least_squares *problem)
{
    return bf_suits_dgelsd(problem, problem->terms) && problem->targets <= FEW_TARGETS;
}

static bf_triangle new_triangle(bf_pool *pool, const bf_least_squares *problem)
{
    int64_t width = bf_width_of(problem), pitch = is_small(problem) ? width : problem->terms;
    return (bf_triangle){bf_doubles(pool, pitch * width), problem->terms, width, pitch};
}

typedef struct part {
    bf_triangle triangle;
    bf_reader reader;
    double *work;
    bool begun;
} part;

static double *new_work(bf_pool *pool, const bf_triangle *t)
{
    return bf_doubles(pool, t->width * 2 * SMALL_PANEL);
}

/* Destroys the strip, whose last `slanted` rows form a triangle. */
static void fold_small(const bf_triangle *t, bf_strip strip, int64_t slanted, double *work)
{
    int width = (int)t->width, panel = (int)bf_clamp(width / 8, 1, SMALL_PANEL);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)strip.rows, width, (int)slanted, panel, t->values,
                        width, strip.values, (int)strip.pitch, work, panel,
                        work + t->width * SMALL_PANEL);
}

static void merge_small(const bf_triangle *t, double *other, double *work)
{
    fold_small(t, (bf_strip){other, t->width, t->width, 0}, t->width, work);
}

static double merging_work(const bf_triangle *t)
{
    return pow((double)t->width, 3) / 3;
}

typedef struct reduction {
    bf_meter *meter;
    int64_t count;
    part parts[MAX_PARTS];
} reduction;

static void reduce_part(void *argument, int64_t index, int seat)
{
    reduction *all = argument;
    part *own = &all->parts[index];
    bf_range rows = bf_part(own->reader.problem->rows, all->count, index);
    for (int64_t done = 0; done < rows.count; done += BF_STRIP_ROWS) {
        int64_t count = bf_min(BF_STRIP_ROWS, rows.count - done);
        if (!bf_may_work(all->meter, seat, (double)count * bf_row_work(own->reader.problem)))
            return;
        bf_read_strip(&own->reader, (bf_range){rows.first + done, count}, 1);
        fold_small(&own->triangle, own->reader.strip, 0, own->work);
        own->begun = true;
    }
}

static void reduce_in_parts(bf_meter *meter, const bf_least_squares *problem)
{
    bf_local_pool pool = {.error = meter->job->error};
    reduction all = {.meter = meter, .count = 1};
    while (all.count < MAX_PARTS && problem->rows >= all.count * (8 * bf_width_of(problem) + 512))
        all.count *= 2;
    for (int64_t i = 0; i < all.count; i++) {
        all.parts[i].triangle = i ? new_triangle(&pool, problem) : problem->triangle;
        all.parts[i].reader = bf_new_reader(&pool, problem, BF_STRIP_ROWS);
        all.parts[i].work = new_work(&pool, &problem->triangle);
    }
    if (!bf_ok(pool.error))
        return;
    bf_meter_each(meter, all.count, reduce_part, &all);
    part *first = &all.parts[0];
    for (int64_t i = 1; i < all.count; i++)
        if (all.parts[i].begun)
            merge_small(&first->triangle, all.parts[i].triangle.values, first->work);
    /* The parts' first rows may all lie in one corner of a sorted table. */
    if (bf_refused(meter)) {
        bf_read_strip(&first->reader, (bf_range){0, bf_min(BF_STRIP_ROWS, problem->rows)},
                      bf_spreading_stride(problem->rows));
        fold_small(&first->triangle, first->reader.strip, 0, first->work);
    }
}

/* The rows come spread out, so that those before a stop stand for all. */
static void reduce_in_strips(bf_meter *meter, const bf_least_squares *problem)
{
    bf_local_pool pool = {.error = meter->job->error};
    bf_reader reader = bf_new_reader(&pool, problem, BF_STRIP_ROWS);
    int64_t stride = bf_spreading_stride(problem->rows);
    for (int64_t done = 0; reader.strip.values && done < problem->rows && !bf_refused(meter);
         done += BF_STRIP_ROWS) {
        bf_read_strip(&reader, (bf_range){done, bf_min(BF_STRIP_ROWS, problem->rows - done)},
                      stride);
        bf_fold_strip(meter, &problem->triangle, reader.strip, NULL);
    }
}

/* One process sends rows of its triangle, as a sum to which the others add zeros. */
static void send_strip(const bf_job *job, int rank, const bf_triangle *own, bf_strip strip)
{
    bf_zero(strip.values, strip.pitch * own->width);
    for (int64_t j = strip.first; rank == bf_rank(job) && j < own->width; j++)
        bf_copy(strip.values + j * strip.pitch, bf_triangle_at(own, strip.first, j), strip.rows);
    bf_sum(job, strip.values + strip.first * strip.pitch, strip.pitch * (own->width - strip.first));
}

/* Each process keeps its own triangle until all have the whole. */
static void merge_processes(bf_meter *meter, const bf_least_squares *problem)
{
    const bf_job *job = meter->job;
    const bf_triangle *own = &problem->triangle;
    bf_local_pool pool = {.error = job->error};
    bf_triangle whole = new_triangle(&pool, problem);
    int64_t height = is_small(problem) ? own->pitch : BF_STRIP_ROWS;
    double *work = new_work(&pool, own), *sent = bf_doubles(&pool, height * own->width);
    for (int rank = 0; rank < bf_ranks(job); rank++)
        for (int64_t first = 0; first < own->pitch; first += height) {
            if (bf_cut_short(meter) || !bf_ok(job->error))
                return;
            bf_strip strip = {sent, bf_min(height, own->pitch - first), height, first};
            send_strip(job, rank, own, strip);
            if (!is_small(problem))
                bf_fold_strip(meter, &whole, strip, NULL);
            else if (bf_may_work(meter, 0, merging_work(own)))
                merge_small(&whole, sent, work);
        }
    if (!bf_cut_short(meter) && bf_ok(job->error))
        bf_copy(own->values, whole.values, own->pitch * own->width);
}

void bf_reduce(bf_meter *meter, bf_pool *pool, bf_least_squares *problem)
{
    problem->triangle = new_triangle(pool, problem);
    if (!problem->triangle.values)
        return;
    for (int64_t j = problem->free_terms; j < problem->terms && bf_rank(meter->job) == 0; j++)
        *bf_triangle_at(&problem->triangle, j, j) = sqrt(problem->ridge);
    (is_small(problem) ? reduce_in_parts : reduce_in_strips)(meter, problem);
    if (meter->job->processes)
        merge_processes(meter, problem);
}

void bf_add_ridge(bf_meter *meter, const bf_least_squares *problem, double root)
{
    const bf_triangle *t = &problem->triangle;
    if (!is_small(problem)) {
        bf_fold_ridge(meter, t, root);
        return;
    }
    bf_local_pool pool = {.error = meter->job->error};
    double *work = new_work(&pool, t), *ridge = bf_doubles(&pool, t->width * t->width);
    if (!ridge || !bf_may_work(meter, 0, merging_work(t)))
        return;
    for (int64_t j = 0; j < t->order; j++)
        ridge[j * t->width + j] = root;
    merge_small(t, ridge, work);
}
