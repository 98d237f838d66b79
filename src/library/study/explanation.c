/* Draws the rows, measures each input on them, and ranks the inputs. */
#include "study/explanation.h"

#include "base/matrix.h"
#include "base/random.h"

#include <stdlib.h>

enum { LEAST_ROWS = 256, MOST_ROWS = 8192, PREDICTIONS_FOR_INPUT = 3, MOST_PROBABILITIES = 8192 };

/* Multiply-adds, a few seconds' worth, which set the number of rows between those limits. */
static const double BUDGET = 5e10;

/* A category counts as one input. Returns how many there are. */
static int64_t find_subjects(const bendfit_model *model, int64_t inputs, bf_subject *subjects)
{
    int64_t count = 0;
    for (int64_t j = 0; j < inputs; j += subjects[count++].count) {
        const bendfit_column *column = &model->columns.each[j];
        int64_t width = column->category ? bf_category_end(column->category) - j : 1;
        subjects[count] = (bf_subject){.column = column, .first = j, .count = width};
    }
    return count;
}

/* Cuts the total weight into equal parts, and draws a row from each. So if there are as many parts
 * as rows, all of one weight, each row is drawn once. */
static void draw_rows(bf_drawn *d, const bendfit_data *data, double total, uint64_t seed)
{
    bf_random random = bf_random_stream(seed, BF_FOR_EXPLANATION, 0, 0);
    int64_t next = 0, source = 0;
    double passed = 0;
    for (int64_t i = 0; i < d->rows; i++) {
        double wanted = ((double)i + bf_random_uniform(&random)) / (double)d->rows;
        for (; passed < wanted && next < data->x.rows; next++) {
            double weight = data->weights ? data->weights[next] : 1;
            passed += weight / total;
            source = weight > 0 ? next : source;
        }
        d->distinct += i == 0 || source != d->sources[i - 1];
        d->sources[i] = source;
        bf_read_rows(&data->x, (bf_range){.first = source, .count = 1}, d->x + i * d->inputs,
                     d->inputs);
    }
}

static bool draw(bf_pool *pool, bf_drawn *d, const bendfit_data *data, int64_t subjects,
                 uint64_t seed)
{
    double total = 0;
    bf_refuse_inputs(pool->error, &d->model->columns, &data->x, d->job->fill);
    bf_check_values(pool->error, &(bendfit_data){.x.rows = data->x.rows, .weights = data->weights},
                    d->model->columns.each);
    for (int64_t i = 0; i < data->x.rows; i++)
        total += data->weights ? data->weights[i] : 1;
    if (!bf_check_some_weight(pool->error, total, data->x.rows))
        return false;
    double work = PREDICTIONS_FOR_INPUT * (double)subjects * (double)d->model->core.size;
    d->rows = (int64_t)fmin(fmax(BUDGET / work, LEAST_ROWS), MOST_ROWS);
    d->rows = data->weights ? d->rows : bf_min(d->rows, data->x.rows);
    d->sources = bf_allocate(pool, d->rows, sizeof *d->sources);
    d->x = bf_doubles(pool, d->rows * d->inputs);
    d->changed = bf_doubles(pool, d->rows * d->inputs);
    d->f = bf_doubles(pool, d->rows * d->outputs);
    if (!d->sources || !d->x || !d->changed || !d->f)
        return false;
    draw_rows(d, data, total, seed);
    bf_copy(d->changed, d->x, d->rows * d->inputs);
    bf_predict_changed(d, d->rows, d->f);
    return bf_ok(pool->error);
}

/* Sets the importance to the total of explanation.h, summed over the outputs. */
static void measure(const bf_drawn *d, const bf_subject *s, const int64_t *donors,
                    bendfit_effect *effect)
{
    bf_local_pool pool = {.error = d->job->error};
    double *f = bf_doubles(&pool, d->rows * d->outputs), alone = 0, together = 0;
    if (!f)
        return;
    bf_copy(d->changed, d->x, d->rows * d->inputs);
    for (int64_t i = 0; i < d->rows; i++)
        bf_copy(d->changed + i * d->inputs + s->first, d->x + donors[i] * d->inputs + s->first,
                s->count);
    bf_predict_changed(d, d->rows, f);
    for (int64_t i = 0; i < d->rows; i++)
        for (int64_t k = 0, at = i * d->outputs; k < d->outputs; k++, at++) {
            double own = bf_effect_at(d, s, i, k);
            double missed = f[at] - d->f[at] - (bf_effect_at(d, s, donors[i], k) - own);
            alone += own * own / (double)d->rows;
            together += missed * missed / 2 / (double)d->rows;
        }
    effect->importance = alone + together;
    effect->together = together > 0 ? together / effect->importance : 0;
}

/* The mean probabilities of some rows, after the curve has moved their logits to one of its points.
 * Without a subject, nothing moves. */
static void average_probabilities(const bf_drawn *d, const bf_subject *s, int64_t point, double *y)
{
    int64_t classes = d->outputs, rows = bf_min(d->rows, MOST_PROBABILITIES / classes);
    double p[BENDFIT_MAX_CLASSES];
    for (int64_t n = 0; n < rows; n++) {
        int64_t i = n * d->rows / rows;
        bf_copy(p, d->f + i * classes, classes);
        for (int64_t k = 0; s && k < classes; k++)
            p[k] += s->curve[point * classes + k] - bf_effect_at(d, s, i, k);
        bf_softmax(p, classes, p);
        for (int64_t k = 0; k < classes; k++)
            y[k] += p[k];
    }
    for (int64_t k = 0; k < classes; k++)
        y[k] /= (double)rows;
}

/* In the user's units, at a point of a curve or, without a subject, over all. y starts as zeros. */
static void find_typical(const bf_drawn *d, const bf_subject *s, int64_t point, const double *mean,
                         double *y)
{
    if (d->model->link.classified) {
        average_probabilities(d, s, point, y);
        return;
    }
    for (int64_t k = 0; k < d->outputs; k++)
        y[k] = bf_unscaled(&d->model->link.targets[k],
                           mean[k] + (s ? s->curve[point * d->outputs + k] : 0));
}

/* Only the points that some row is nearest to. */
static void describe_curve(bf_pool *pool, const bf_drawn *d, const bf_subject *s,
                           const double *mean, bendfit_effect *effect)
{
    double *values = bf_doubles(pool, s->points + 1), *shares = bf_doubles(pool, s->points + 1);
    double *y = bf_doubles(pool, (s->points + 1) * d->outputs);
    if (!values || !shares || !y)
        return;
    for (int64_t i = 0; i < d->rows; i++)
        shares[lround(s->places[i])]++;
    for (int64_t point = 0; point <= s->points; point++) {
        if (shares[point] == 0)
            continue;
        int64_t at = effect->points++;
        values[at] = point < s->points ? s->values[point] : NAN;
        shares[at] = shares[point] / (double)d->rows;
        find_typical(d, s, point, mean, y + at * d->outputs);
    }
    effect->category = s->column->category;
    effect->name = effect->category ? effect->category->name : s->column->name;
    effect->input = s->first;
    effect->values = values;
    effect->shares = shares;
    effect->predictions = y;
}

static int most_important_first(const void *left, const void *right)
{
    const bendfit_effect *a = left, *b = right;
    if (a->importance != b->importance)
        return a->importance < b->importance ? 1 : -1;
    return (a->input > b->input) - (a->input < b->input);
}

static void rank(bendfit_effect *effects, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += effects[i].importance;
    for (int64_t i = 0; sum > 0 && i < count; i++)
        effects[i].importance /= sum;
    qsort(effects, (size_t)count, sizeof *effects, most_important_first);
}

void bf_explain(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                const bendfit_data *data, uint64_t seed, bendfit_explanation *result)
{
    pool->error = job->error;
    bf_local_pool scratch = {.error = job->error};
    bf_drawn d = {.job = job, .model = model, .inputs = data->x.columns, .outputs = model->outputs};
    bf_subject *subjects = bf_allocate(&scratch, d.inputs, sizeof *subjects);
    bendfit_effect *effects = bf_allocate(pool, d.inputs, sizeof *effects);
    double *mean = bf_doubles(&scratch, d.outputs), *centre = bf_doubles(pool, d.outputs);
    if (!subjects || !effects || !mean || !centre)
        return;
    int64_t count = find_subjects(model, d.inputs, subjects);
    if (!draw(&scratch, &d, data, count, seed))
        return;
    for (int64_t at = 0; at < d.rows * d.outputs; at++)
        mean[at % d.outputs] += d.f[at] / (double)d.rows;
    find_typical(&d, NULL, 0, mean, centre);
    for (int64_t i = 0; i < count; i++)
        bf_place_rows(&scratch, &d, &subjects[i]);
    const int64_t *donors = bf_find_donors(&scratch, &d, subjects, count, seed);
    for (int64_t i = 0; donors && i < count && bf_ok(job->error); i++) {
        bf_find_effect(&scratch, &d, &subjects[i]);
        measure(&d, &subjects[i], donors + i * d.rows, &effects[i]);
        describe_curve(pool, &d, &subjects[i], mean, &effects[i]);
    }
    if (!bf_ok(job->error))
        return;
    rank(effects, count);
    *result = (bendfit_explanation){
        .rows = d.distinct, .count = count, .effects = effects, .mean = centre};
}
