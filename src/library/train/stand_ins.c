#include "train/stand_ins.h"

#include "base/matrix.h"
#include "base/random.h"

enum {
    LEAST_BLANKS = 3,   /* the marker of fewer would only learn those rows by heart */
    MOST_SORTED = 8192, /* values of an input, from which its quantiles are taken */
};

static bool counts(const bendfit_data *data, int64_t row)
{
    return !data->weights || data->weights[row] > 0;
}

/* An infinite value is not known either; the fit will refuse it. */
static bool is_known(const bendfit_data *data, int64_t row, int64_t input)
{
    return counts(data, row) && isfinite(bf_at(&data->x, row, input));
}

void bf_choose_markers(bf_pool *pool, const bendfit_data *data, bf_categories categories,
                       bf_blanks *blanks)
{
    bf_local_pool scratch = {.error = pool->error};
    int64_t inputs = data->x.columns, rows = 0;
    int64_t *missing = bf_allocate(&scratch, inputs, sizeof *missing);
    blanks->marked = bf_allocate(pool, inputs, sizeof *blanks->marked);
    if (!bf_ok(pool->error))
        return;
    for (int64_t i = 0; i < data->x.rows; i++) {
        rows += counts(data, i);
        for (int64_t j = 0; counts(data, i) && j < inputs; j++)
            missing[j] += isnan(bf_at(&data->x, i, j)) != 0;
    }
    for (int64_t c = 0; c < categories.count; c++)
        for (int64_t j = categories.each[c].first;
             j < bf_min(inputs, bf_category_end(&categories.each[c])); j++)
            missing[j] = 0;
    for (int64_t j = 0; j < inputs; j++)
        if (missing[j] >= LEAST_BLANKS && missing[j] < rows)
            blanks->marked[blanks->markers++] = j;
}

/* The middles of BF_DRAWS equal parts of [0, 1], in an order that is this input's own. */
static void shuffled_levels(int64_t input, double *levels)
{
    bf_random random = bf_random_stream(0, BF_FOR_PROBES, input, 0);
    for (int d = 0; d < BF_DRAWS; d++) {
        int other = (int)(bf_random_uniform(&random) * (d + 1));
        levels[d] = other < d ? levels[other] : 0;
        levels[other] = (d + 0.5) / BF_DRAWS;
    }
}

/* An input's known values or, if they are many, one from each stretch of the rows. Returns how many
 * there are. */
static int64_t sorted_values(const bendfit_data *data, int64_t input, double *values)
{
    int64_t count = 0, stretches = bf_min(data->x.rows, MOST_SORTED);
    for (int64_t s = 0; s < stretches; s++) {
        bf_range rows = bf_part(data->x.rows, stretches, s);
        int64_t start = (int64_t)(bf_mix((uint64_t)s, 0) % (uint64_t)rows.count);
        for (int64_t i = 0; i < rows.count; i++) {
            int64_t row = rows.first + (start + i) % rows.count;
            if (is_known(data, row, input)) {
                values[count++] = bf_at(&data->x, row, input);
                break;
            }
        }
    }
    bf_sort(values, count);
    return count;
}

static void learn_number(const bendfit_data *data, int64_t input, double *values,
                         const bf_columns *columns)
{
    int64_t count = sorted_values(data, input, values);
    if (count == 0) /* then any constant will do */
        values[count++] = columns->each[input].logarithm ? 1 : 0;
    columns->blanks.fills[input] = values[(count - 1) / 2] / 2 + values[count / 2] / 2;
    double levels[BF_DRAWS];
    shuffled_levels(input, levels);
    for (int d = 0; d < BF_DRAWS; d++)
        columns->blanks.draws[d * data->x.columns + input] =
            values[(int64_t)(levels[d] * (double)count)];
}

static void learn_category(const bendfit_data *data, const bendfit_category *category,
                           const bf_blanks *blanks)
{
    double levels[BF_DRAWS], below = 0;
    shuffled_levels(category->first, levels);
    for (int64_t j = category->first; j < bf_category_end(category); j++) {
        double sum = 0, known = 0;
        for (int64_t i = 0; i < data->x.rows; i++)
            if (is_known(data, i, j)) {
                sum += bf_at(&data->x, i, j);
                known++;
            }
        double share = blanks->fills[j] = sum / fmax(known, 1);
        for (int d = 0; d < BF_DRAWS; d++)
            blanks->draws[d * data->x.columns + j] =
                levels[d] >= below && levels[d] < below + share;
        below += share;
    }
}

void bf_learn_fills(bf_pool *pool, const bendfit_data *data, bf_columns *columns)
{
    bf_local_pool scratch = {.error = pool->error};
    double *values = bf_doubles(&scratch, bf_clamp(data->x.rows, 1, MOST_SORTED));
    columns->blanks.fills = bf_doubles(pool, data->x.columns);
    columns->blanks.draws = bf_doubles(pool, BF_DRAWS * data->x.columns);
    for (int64_t j = 0; j < data->x.columns && bf_ok(pool->error); j++) {
        const bendfit_category *category = columns->each[j].category;
        if (!category)
            learn_number(data, j, values, columns);
        else if (j == category->first)
            learn_category(data, category, &columns->blanks);
    }
}
