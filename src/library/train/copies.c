/* Rows are sorted along one random direction, where copies lie together, and each is compared with
 * the last few that stand for others. Copies of copies do not count, so dense rows form no chain.
 */
#include "train/copies.h"

#include "base/random.h"

#include <string.h>

/* Cells are alike within the first part of their own size or of their column's deviation, whichever
 * is less, so that the small end of a column that spans decades stays apart. They are also alike
 * within the second part of the deviation, if the column reaches 0. */
static const double NEAR = 3e-3, NEAR_ZERO = 1e-5;
enum { WINDOW = 32, SURVEY_ROWS = 4096 };

typedef struct column {
    double mean, deviation, direction;
    bool reaches_zero;
} column;

/* Returns how far apart copies can lie along the direction. */
static double survey(const bf_samples *samples, column *columns)
{
    int64_t stride = bf_divide_up(samples->rows, SURVEY_ROWS);
    double n = (double)bf_divide_up(samples->rows, stride), reach = 0;
    bf_random random = bf_random_stream(0, BF_FOR_FOLDS, 1, 0);
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        column *c = &columns[j];
        for (int64_t i = 0; i < samples->rows; i += stride) {
            c->mean += *bf_cell(samples, i, j) / n;
            c->reaches_zero |= *bf_cell(samples, i, j) <= 0;
        }
        for (int64_t i = 0; i < samples->rows; i += stride)
            c->deviation += pow(*bf_cell(samples, i, j) - c->mean, 2) / n;
        c->deviation = sqrt(c->deviation);
        double part = 1 + bf_random_uniform(&random);
        c->direction = c->deviation > 0 ? part / c->deviation : 0;
        reach += part * (NEAR + NEAR_ZERO);
    }
    return reach;
}

static float position(const bf_samples *samples, const column *columns, int64_t row)
{
    double sum = 0;
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++)
        sum += (*bf_cell(samples, row, j) - columns[j].mean) * columns[j].direction;
    return (float)fmax(-1e30, fmin(sum, 1e30));
}

static bool alike(const bf_samples *samples, const column *columns, int64_t a, int64_t b)
{
    for (int64_t j = 0; j < samples->inputs + samples->outputs; j++) {
        double x = *bf_cell(samples, a, j), y = *bf_cell(samples, b, j),
               deviation = columns[j].deviation;
        if (fabs(x - y) >
            NEAR * fmin(deviation, fabs(x)) + columns[j].reaches_zero * NEAR_ZERO * deviation)
            return false;
    }
    return true;
}

/* A byte of a number that is in the order of the floats. */
static uint32_t digit(float value, int shift)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 31 ? ~bits : bits | 1U << 31) >> shift & 255;
}

/* A radix sort, since a fit with validation must not wait for it. */
static void sort_rows(const float *positions, int64_t count, uint32_t *order, uint32_t *spare)
{
    for (int64_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    for (int shift = 0; shift < 32; shift += 8) {
        const uint32_t *from = shift % 16 ? spare : order;
        uint32_t *to = shift % 16 ? order : spare, next[257] = {0};
        for (int64_t i = 0; i < count; i++)
            next[digit(positions[i], shift) + 1]++;
        for (int d = 0; d < 256; d++)
            next[d + 1] += next[d];
        for (int64_t i = 0; i < count; i++)
            to[next[digit(positions[from[i]], shift)]++] = from[i];
    }
}

uint32_t *bf_find_copies(bf_pool *pool, const bf_samples *samples)
{
    bf_local_pool scratch = {.error = pool->error};
    int64_t rows = samples->rows, leaders = 0;
    uint32_t *first = bf_allocate(pool, rows, sizeof *first);
    uint32_t *order = bf_allocate(&scratch, rows, sizeof *order);
    float *positions = bf_allocate(&scratch, rows, sizeof *positions);
    column *columns = bf_allocate(&scratch, samples->inputs + samples->outputs, sizeof *columns);
    if (!columns || rows == 0)
        return columns ? first : NULL;
    double reach = survey(samples, columns);
    for (int64_t i = 0; i < rows; i++)
        positions[i] = position(samples, columns, i);
    sort_rows(positions, rows, order, first);
    for (int64_t i = 0; i < rows; i++) { /* the leaders so far take the front of the order */
        uint32_t row = order[i];
        first[row] = row;
        for (int64_t l = leaders - 1; l >= bf_max(0, leaders - WINDOW) && first[row] == row &&
                                      positions[row] - positions[order[l]] <= reach;
             l--)
            if (alike(samples, columns, order[l], row))
                first[row] = order[l];
        if (first[row] == row)
            order[leaders++] = row;
    }
    return first;
}
