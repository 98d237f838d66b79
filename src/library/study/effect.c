/* The curve of one input. A number is moved only across the gap between two quantiles that it lies
 * in, and the mean changes are added up, so the model is asked only about rows near real ones. A
 * category has no order, so its values are each tried in the same rows. */
#include "base/matrix.h"
#include "model/predict.h"
#include "study/explanation.h"

#include <float.h>

enum { GAPS = 32, LEAST_ROWS_FOR_VALUE = 64 };

/* A sure probability hardly moves with any input, so classes are explained by their logits. */
static void to_logits(double *p, int64_t classes)
{
    double mean = 0;
    for (int64_t k = 0; k < classes; k++) {
        p[k] = log(fmax(p[k], DBL_MIN));
        mean += p[k] / (double)classes;
    }
    for (int64_t k = 0; k < classes; k++)
        p[k] -= mean;
}

void bf_predict_changed(const bf_drawn *d, int64_t rows, double *f)
{
    bendfit_matrix x = bendfit_rows(d->changed, rows, d->inputs);
    bendfit_buffer y = bendfit_into(f, rows, d->outputs);
    bf_predict(d->job, d->model, &x, &y, NULL);
    for (int64_t i = 0; d->model->link.classified && i < rows; i++)
        to_logits(f + i * d->outputs, d->outputs);
    for (int64_t at = 0; at < rows * d->outputs; at++) {
        f[at] = bf_scaled(&d->model->link.targets[at % d->outputs], f[at]);
        if (!(fabs(f[at]) <= BF_LARGEST))
            bf_fail(d->job->error, BENDFIT_ERROR_DATA,
                    "a prediction overflows; leave out the rows that lie far outside the training "
                    "range");
    }
}

static double place_of_value(const bf_subject *s, const double *run)
{
    for (int64_t j = 0; j < s->count; j++)
        if (run[j] != 0)
            return (double)(isnan(run[j]) ? s->points : j + 1);
    return 0;
}

static double place_of_number(const bf_subject *s, double value)
{
    if (isnan(value))
        return (double)s->points;
    int64_t above = 0;
    while (s->values[above] < value)
        above++;
    if (s->values[above] == value)
        return (double)above;
    double low = bf_logged(s->column, s->values[above - 1]);
    double gap = bf_logged(s->column, s->values[above]) - low;
    return (double)above - 1 + (gap > 0 ? (bf_logged(s->column, value) - low) / gap : 0);
}

static void choose_quantiles(const bf_drawn *d, bf_subject *s)
{
    double *sorted = d->changed;
    int64_t known = 0;
    for (int64_t i = 0; i < d->rows; i++)
        if (!isnan(d->x[i * d->inputs + s->first]))
            sorted[known++] = d->x[i * d->inputs + s->first];
    bf_sort(sorted, known);
    for (int64_t q = 0; known > 0 && q <= GAPS; q++) {
        double value = sorted[q * (known - 1) / GAPS];
        if (q == 0 || value > s->values[s->points - 1])
            s->values[s->points++] = value;
    }
}

void bf_place_rows(bf_pool *pool, const bf_drawn *d, bf_subject *s)
{
    bool category = s->column->category != NULL;
    s->values = bf_doubles(pool, category ? s->count + 1 : GAPS + 1);
    s->places = bf_doubles(pool, d->rows);
    if (!s->values || !s->places)
        return;
    for (; category && s->points <= s->count; s->points++)
        s->values[s->points] = (double)s->points;
    if (!category)
        choose_quantiles(d, s);
    for (int64_t i = 0; i < d->rows; i++) {
        const double *run = d->x + i * d->inputs + s->first;
        s->places[i] = category ? place_of_value(s, run) : place_of_number(s, *run);
    }
}

double bf_effect_at(const bf_drawn *d, const bf_subject *s, int64_t row, int64_t output)
{
    double below = floor(s->places[row]), part = s->places[row] - below;
    const double *at = s->curve + (int64_t)below * d->outputs + output;
    return part > 0 ? *at + part * (at[d->outputs] - *at) : *at;
}

/* Writes a row of `changed`: a drawn row, with the subject at one of its points. */
static void move_row(const bf_drawn *d, const bf_subject *s, int64_t row, int64_t point, int64_t to)
{
    double *x = d->changed + to * d->inputs;
    bf_copy(x, d->x + row * d->inputs, d->inputs);
    for (int64_t j = 0; j < s->count; j++)
        x[s->first + j] = point == s->points    ? NAN
                          : s->column->category ? (double)(point == j + 1)
                                                : s->values[point];
}

static bool is_blank(const bf_subject *s, int64_t row)
{
    return s->places[row] == (double)s->points;
}

/* The point at the top of a row's gap. A blank row has the last gap, and is not counted in it. */
static int64_t top_of_gap(const bf_subject *s, int64_t row)
{
    return bf_clamp((int64_t)ceil(s->places[row]), 1, s->points - 1);
}

/* `f` has room for two predictions of each row. */
static void accumulate(const bf_drawn *d, bf_subject *s, double *f)
{
    int64_t outputs = d->outputs, size = d->rows * outputs, counts[GAPS + 1] = {0};
    for (int64_t end = 0; end < 2; end++) {
        for (int64_t i = 0; i < d->rows; i++)
            move_row(d, s, i, top_of_gap(s, i) - 1 + end, i);
        bf_predict_changed(d, d->rows, f + end * size);
    }
    for (int64_t i = 0; i < d->rows; i++) {
        if (is_blank(s, i))
            continue;
        counts[top_of_gap(s, i)]++;
        for (int64_t k = 0, at = i * outputs; k < outputs; k++, at++)
            s->curve[top_of_gap(s, i) * outputs + k] += f[size + at] - f[at];
    }
    for (int64_t at = outputs; at < s->points * outputs; at++)
        s->curve[at] =
            s->curve[at - outputs] + s->curve[at] / (double)bf_max(counts[at / outputs], 1);
}

static void try_values(const bf_drawn *d, bf_subject *s, int64_t points, double *f)
{
    int64_t rows = bf_min(bf_max(2 * d->rows / points, LEAST_ROWS_FOR_VALUE), d->rows);
    for (int64_t point = 0; point < points && bf_ok(d->job->error); point++) {
        for (int64_t i = 0; i < rows; i++)
            move_row(d, s, i * d->rows / rows, point, i);
        bf_predict_changed(d, rows, f);
        for (int64_t at = 0; at < rows * d->outputs; at++)
            s->curve[point * d->outputs + at % d->outputs] += f[at] / (double)rows;
    }
}

/* Ties a blank to the curve of the numbers, by what it changes in the rows that have one. */
static void try_blank(const bf_drawn *d, bf_subject *s, int64_t known, double *f)
{
    for (int64_t i = 0; i < d->rows; i++)
        move_row(d, s, i, s->points, i);
    bf_predict_changed(d, d->rows, f);
    for (int64_t i = 0; i < d->rows; i++)
        for (int64_t k = 0, at = i * d->outputs; !is_blank(s, i) && k < d->outputs; k++, at++)
            s->curve[s->points * d->outputs + k] +=
                (f[at] - d->f[at] + bf_effect_at(d, s, i, k)) / (double)known;
}

static void centre(const bf_drawn *d, bf_subject *s)
{
    for (int64_t k = 0; k < d->outputs; k++) {
        double origin = bf_effect_at(d, s, 0, k), sum = 0;
        for (int64_t i = 0; i < d->rows; i++)
            sum += bf_effect_at(d, s, i, k) - origin;
        for (int64_t point = 0; point <= s->points; point++)
            s->curve[point * d->outputs + k] -= origin + sum / (double)d->rows;
    }
}

void bf_find_effect(bf_pool *pool, const bf_drawn *d, bf_subject *s)
{
    bf_local_pool scratch = {.error = pool->error};
    double *f = bf_doubles(&scratch, 2 * d->rows * d->outputs);
    s->curve = bf_doubles(pool, (s->points + 1) * d->outputs);
    if (!f || !s->curve)
        return;
    int64_t blanks = 0;
    for (int64_t i = 0; i < d->rows; i++)
        blanks += is_blank(s, i);
    if (s->column->category)
        try_values(d, s, s->points + (blanks > 0), f);
    else if (s->points > 1)
        accumulate(d, s, f);
    if (!s->column->category && blanks > 0)
        try_blank(d, s, d->rows - blanks, f);
    centre(d, s);
}
