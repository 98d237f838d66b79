#include "train/points.h"

#include "model/scaling.h"

#include <stdlib.h>

typedef struct point {
    int64_t place;
    uint32_t row;
    double weight;
} point;

static int by_place(const void *left, const void *right)
{
    const point *a = left, *b = right;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->row > b->row) - (a->row < b->row);
}

static void find_extremes(const bf_rows *rows, const bf_points *points)
{
    const bf_samples *samples = rows->samples;
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
            double value = *bf_cell(samples, bf_row_number(rows, i), j);
            points->low[j] = i == 0 || value < points->low[j] ? value : points->low[j];
            points->high[j] = i == 0 || value > points->high[j] ? value : points->high[j];
        }
}

bf_points bf_draw_points(const bf_fit *fit, const bf_rows *rows, int64_t most)
{
    const bf_samples *samples = rows->samples;
    bf_local_pool scratch = {.error = fit->job->error};
    most = bf_min(most, rows->count);
    uint32_t *order = bf_allocate(&scratch, rows->count, sizeof *order);
    uint32_t *slots = bf_allocate(&scratch, samples->rows, sizeof *slots); /* from 1; 0 for none */
    point *drawn = bf_allocate(&scratch, most, sizeof *drawn);
    uint32_t *index = bf_allocate(fit->pool, most, sizeof *index);
    bf_points points = {{samples, .index = index},
                        .weights = bf_doubles(fit->pool, most),
                        .groups = fit->places.grouped ? fit->places.place : NULL,
                        .low = bf_doubles(fit->pool, samples->pitch),
                        .high = bf_doubles(fit->pool, samples->pitch),
                        .centred = bf_integer(fit->options, BF_OPT_SCALE, 0) != BF_SCALE_NONE};
    if (!bf_ok(fit->job->error))
        return points;
    fit->job->kernels->shuffled(
        bf_shuffle_new(bf_random_stream(bf_seed(fit->options), BF_FOR_START, 0, 0), rows->count),
        rows->index, 0, rows->count, order);
    int64_t count = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        uint32_t row = order[i], first = fit->places.first[row];
        if (!slots[first] && count < most) {
            drawn[count++] = (point){fit->places.place[row], row, 0};
            slots[first] = (uint32_t)count;
        }
        if (slots[first])
            drawn[slots[first] - 1].weight += bf_weight(samples, bf_cell(samples, row, 0));
    }
    qsort(drawn, (size_t)count, sizeof *drawn, by_place);
    for (int64_t i = 0; i < count; i++) {
        index[i] = drawn[i].row;
        points.weights[i] = drawn[i].weight * rows->total / rows->weight;
    }
    points.rows = bf_rows_of(fit->job, samples, index, count);
    find_extremes(rows, &points);
    return points;
}

int64_t bf_group_end(const bf_points *points, int64_t first)
{
    const uint32_t *index = points->rows.index;
    int64_t end = first + 1;
    while (points->groups && end < points->rows.count &&
           points->groups[index[end]] == points->groups[index[first]])
        end++;
    return end;
}
