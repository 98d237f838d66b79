#include "choose/probes.h"

#include "base/matrix.h"
#include "choose/policy.h"

/* Levels are values, or tight clusters of them, that several rows share. */
static bf_input_kind kind_of(const bendfit_column *column, double *values, int64_t count)
{
    if (column->category)
        return BF_INDICATOR;
    bf_sort(values, count);
    double side = values[count - 1] - values[0], empty = 0;
    int64_t levels = 1;
    for (int64_t i = 1; i < count; i++)
        if (values[i] - values[i - 1] > LEAST_GAP * side) {
            empty += values[i] - values[i - 1];
            levels++;
        }
    if (levels == 2 && empty == side && column->low == round(column->low) &&
        (column->high == column->low + 1 || column->high == -column->low))
        return BF_INDICATOR;
    return empty > EMPTY_PART * side && 2 * levels <= count ? BF_FEW_LEVELS : BF_CONTINUOUS;
}

/* An input with a derivative is no code, whatever its values. */
static bool has_slopes(const bf_samples *samples, int64_t input)
{
    for (int64_t at = input;
         samples->slopes && at < samples->rows * samples->outputs * samples->inputs;
         at += samples->inputs)
        if (!isnan(samples->slopes[at]))
            return true;
    return false;
}

bf_prober bf_new_prober(const bf_fit *fit, const bf_points *points)
{
    const bf_rows *rows = &points->rows;
    bf_local_pool pool = {.error = fit->job->error};
    bf_prober p = {points, bf_allocate(fit->pool, fit->samples.inputs, sizeof *p.kinds),
                   .random = bf_random_stream(bf_seed(fit->options), BF_FOR_PROBES, 0, 0)};
    double *values = bf_doubles(&pool, rows->count);
    for (int64_t j = 0; j < fit->samples.inputs && bf_ok(pool.error); j++) {
        for (int64_t i = 0; i < rows->count; i++)
            values[i] = bf_row(rows, i)[j];
        p.kinds[j] = kind_of(&fit->model->columns.each[j], values, rows->count);
        if (p.kinds[j] == BF_INDICATOR && has_slopes(&fit->samples, j))
            p.kinds[j] = BF_FEW_LEVELS;
        p.with_levels += p.kinds[j] == BF_FEW_LEVELS;
    }
    return p;
}

static double between(bf_prober *p, double low, double high)
{
    return low + (high - low) * bf_random_uniform(&p->random);
}

static const double *any_row(bf_prober *p)
{
    return bf_row(&p->points->rows, (int64_t)between(p, 0, (double)p->points->rows.count));
}

static double side_of(const bf_prober *p, int64_t input)
{
    return p->points->high[input] - p->points->low[input];
}

/* The nearest row at another level of this input, so that inputs which go together stay so. */
static const double *neighbour(bf_prober *p, const double *row, int64_t input)
{
    const bf_rows *rows = &p->points->rows;
    double way = between(p, p->points->low[input], p->points->high[input]) > row[input] ? 1 : -1;
    const double *nearest = row;
    double least = INFINITY;
    for (int64_t i = 0; i < rows->count; i += bf_divide_up(rows->count, RIVAL_ROWS)) {
        const double *other = bf_row(rows, i);
        if (way * (other[input] - row[input]) <= LEAST_GAP * side_of(p, input))
            continue;
        double squares = 0;
        for (int64_t j = 0; j < rows->samples->inputs && squares < least; j++)
            squares += side_of(p, j) > 0 ? pow((other[j] - row[j]) / side_of(p, j), 2) : 0;
        if (squares < least) {
            least = squares;
            nearest = other;
        }
    }
    return nearest;
}

static void move(const bf_prober *p, const double *from, const double *to, double part, double *u)
{
    for (int64_t j = 0; j < p->points->rows.samples->inputs; j++)
        if (p->kinds[j] != BF_INDICATOR)
            u[j] =
                fmax(p->points->low[j], fmin(u[j] + part * (to[j] - from[j]), p->points->high[j]));
}

static void go_between_levels(bf_prober *p, const double *row, double *u)
{
    for (int64_t j = 0; j < p->points->rows.samples->inputs; j++)
        if (p->kinds[j] == BF_FEW_LEVELS && between(p, 0, (double)p->with_levels) < LEVELS_CROSSED)
            move(p, row, neighbour(p, row, j), between(p, 0.1, 0.9), u);
}

/* From one of the rows that lie farthest out along a random input. */
static void go_past_edge(bf_prober *p, double *u)
{
    int64_t inputs = p->points->rows.samples->inputs, j = (int64_t)between(p, 0, (double)inputs);
    double way = between(p, -1, 1) > 0 ? 1 : -1;
    for (int trial = 0; trial < EDGE_TRIALS; trial++) {
        const double *other = any_row(p);
        if (way * (other[j] - u[j]) > 0)
            bf_copy(u, other, inputs);
    }
    if (p->kinds[j] != BF_INDICATOR)
        u[j] += way * side_of(p, j) * between(p, 0, EDGE_REACH);
}

void bf_place_probes(bf_prober *p, bf_probe_kind kind, const bf_samples *samples, bf_range which)
{
    for (int64_t i = which.first; i < which.first + which.count; i++) {
        const double *row = any_row(p);
        double *u = bf_cell(samples, i, 0);
        bf_copy(u, row, samples->inputs);
        if (kind == BF_BETWEEN_LEVELS)
            go_between_levels(p, row, u);
        else if (kind == BF_BETWEEN_ROWS)
            move(p, row, any_row(p), between(p, 0, 1), u);
        else if (kind == BF_NEAR_ROWS)
            move(p, row, any_row(p), between(p, -NEAR_PART, NEAR_PART), u);
        else if (kind == BF_PAST_EDGES)
            go_past_edge(p, u);
        for (int64_t j = 0; kind == BF_IN_BOX && j < samples->inputs; j++)
            if (p->kinds[j] != BF_INDICATOR)
                u[j] = between(p, p->points->low[j], p->points->high[j]);
    }
}
