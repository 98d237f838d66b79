/* With a column's distances from its median in falling order, d_1 >= d_2 >= ..., the first k are
 * wild if they are few, d_k is FAR times d_(k+1), and the tail below does not explain that gap. In
 * a tail that falls as a power, i log(d_i / d_(i+1)) has the same mean for each i (Hill 1975), so
 * the gaps below say how large one may be. Far rows that bear each other out are a peak or a
 * cluster. */
#include "train/wild.h"

#include "base/matrix.h"

#include <stdlib.h>

enum {
    LEAST_ROWS = 12, /* fewer do not show what is usual */
    RARE = 40,       /* at most one row in this many is wild in a column, or two */
    SURVEY_ROWS = 255,
    LEAST_TAIL = 3,
    MOST_TAIL = 20,
    LEAST_SUPPORT = 3, /* different values in a peak or a cluster */
    MOST_TESTED = 16,  /* far rows, for neighbours */
};
static const double FAR = 8;          /* at least 3.5 times the range of the rest */
static const double UNLIKELY_GAP = 8; /* times the mean gap */

typedef struct column {
    double low, high;
    double median, usual, outer; /* distances from it: the median, and one that no wild cell has */
} column;

typedef struct far_cell {
    double distance;
    int64_t row;
} far_cell;

typedef struct search {
    const bf_samples *samples;
    column *columns;
    far_cell *cells;
} search;

static int farthest_first(const void *left, const void *right)
{
    const far_cell *a = left, *b = right;
    return a->distance != b->distance ? (a->distance < b->distance ? 1 : -1)
                                      : (a->row > b->row) - (a->row < b->row);
}

static void survey(const search *s)
{
    const bf_samples *samples = s->samples;
    int64_t count = bf_min(samples->rows, SURVEY_ROWS), width = samples->inputs + samples->outputs;
    double values[SURVEY_ROWS];
    for (column *c = s->columns; c < s->columns + width; c++) {
        for (int64_t i = 0; i < count; i++)
            values[i] = *bf_cell(samples, i * samples->rows / count, c - s->columns);
        bf_sort(values, count);
        c->low = c->high = c->median = values[count / 2];
        for (int64_t i = 0; i < count; i++)
            values[i] = fabs(values[i] - c->median);
        bf_sort(values, count);
        c->usual = values[count / 2];
        c->outer = values[count - 3 - count / 12];
    }
    for (int64_t i = 0; i < samples->rows; i++)
        for (int64_t j = 0; j < width; j++) {
            double value = *bf_cell(samples, i, j);
            s->columns[j].low = value < s->columns[j].low ? value : s->columns[j].low;
            s->columns[j].high = value > s->columns[j].high ? value : s->columns[j].high;
        }
}

static bool is_wild_gap(const far_cell *cells, int64_t count, int64_t k)
{
    int64_t tail = bf_min(MOST_TAIL, count - k - 1);
    if (tail < LEAST_TAIL || cells[k - 1].distance <= FAR * cells[k].distance)
        return false;
    double sum = 0;
    for (int64_t i = 1; i <= tail; i++)
        sum += (double)i * log(cells[k + i - 1].distance / cells[k + i].distance);
    return log(cells[k - 1].distance / cells[k].distance) > UNLIKELY_GAP * sum / (double)tail;
}

/* By the inputs; -1 if they are all constant. */
static int64_t nearest_row(const search *s, int64_t row, double *least)
{
    int64_t nearest = -1;
    *least = INFINITY;
    for (int64_t i = 0; i < s->samples->rows; i++) {
        double squares = 0;
        for (int64_t j = 0; j < s->samples->inputs && squares < *least; j++) {
            const column *c = &s->columns[j];
            double step = *bf_cell(s->samples, i, j) - *bf_cell(s->samples, row, j);
            squares += step == 0 ? 0 : pow(step / (c->outer > 0 ? c->outer : c->high - c->low), 2);
        }
        if (i != row && squares < *least) {
            *least = squares;
            nearest = i;
        }
    }
    return nearest;
}

/* Whether the k far cells have several values, and most lie beside another of them. */
static bool bear_each_other_out(const search *s, int64_t column_number, int64_t k)
{
    int64_t values = 1, beside = 0, tested = bf_min(k, MOST_TESTED);
    for (int64_t i = 1; i < k; i++)
        values += s->cells[i].distance != s->cells[i - 1].distance;
    /* Two far inputs are each other's nearest however far apart they are. */
    double reach = column_number < s->samples->inputs ? 4 * (double)s->samples->inputs : INFINITY;
    for (int64_t t = 0; values >= LEAST_SUPPORT && t < tested; t++) {
        double squares = 0;
        int64_t nearest = nearest_row(s, s->cells[t * k / tested].row, &squares);
        for (int64_t i = 0; i < k; i++)
            beside += s->cells[i].row == nearest && squares <= reach;
    }
    return 2 * beside > tested;
}

/* Leaves the column's wild cells first in the search, and returns how many there are. */
static int64_t count_wild(const search *s, int64_t j)
{
    const column *c = &s->columns[j];
    if (fmax(c->high - c->median, c->median - c->low) <= FAR * c->outer)
        return 0;
    int64_t count = 0;
    for (int64_t i = 0; i < s->samples->rows; i++) {
        s->cells[count] = (far_cell){fabs(*bf_cell(s->samples, i, j) - c->median), i};
        count += s->cells[count].distance > 0 && s->cells[count].distance >= c->usual;
    }
    qsort(s->cells, (size_t)count, sizeof *s->cells, farthest_first);
    int64_t k = bf_max(2, s->samples->rows / RARE);
    while (k > 0 && !is_wild_gap(s->cells, count, k))
        k--;
    return k > 0 && bear_each_other_out(s, j, k) ? 0 : k;
}

bendfit_matrix bf_find_wild_cells(bf_pool *pool, const bf_samples *samples,
                                  const bf_columns *columns, const bendfit_data *data, bool *wild)
{
    bf_local_pool scratch = {.error = pool->error};
    int64_t inputs = samples->inputs, width = inputs + samples->outputs, found = 0, room = 0;
    search s = {samples, bf_allocate(&scratch, width, sizeof(column)),
                bf_allocate(&scratch, samples->rows, sizeof(far_cell))};
    double *list = NULL;
    if (!bf_ok(pool->error) || samples->rows < LEAST_ROWS)
        return bendfit_rows(NULL, 0, 3);
    survey(&s);
    for (int64_t j = 0; j < width; j++) {
        /* Beside the shares that fill a category's blanks, a rare value's 1 would look wild. */
        int64_t count = j < inputs && columns->each[j].category ? 0 : count_wild(&s, j);
        int64_t place = j < inputs ? j : j - columns->blanks.markers;
        if (found + count > room) {
            double *larger = bf_doubles(pool, 3 * (room = 2 * (found + count)));
            if (!larger)
                break;
            if (list)
                bf_copy(larger, list, 3 * found);
            list = larger;
        }
        for (int64_t i = 0; list && i < count; i++) {
            int64_t row = bf_origin(samples, s.cells[i].row);
            double value = j < inputs ? bf_at(&data->x, row, j) : bf_at(&data->y, row, j - inputs);
            bf_copy(list + 3 * found++, (double[]){(double)row, (double)place, value}, 3);
            wild[s.cells[i].row] = true;
        }
    }
    return bendfit_rows(list, found, 3);
}
