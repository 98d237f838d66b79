/* The leading singular vectors come from random mixtures of the rows, and one pass of subspace
 * iteration (Halko, Martinsson and Tropp 2011), so the work is linear in the targets. The smaller
 * components are left out if they are rounding error or noise. Noise has a flat spectrum, and is
 * unrelated between neighbouring rows. */
#include "train/components.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "train/neighbours.h"
#include "train/points.h"

enum {
    LEAST_TARGETS = 16,
    MOST_COMPONENTS = 128,
    MOST_CELLS = 1 << 23,      /* of the targets that they are found from */
    LEAST_PAIRS = 256,         /* of neighbours, before anything may count as noise */
    NEIGHBOUR_WORK = 50000000, /* in finding more pairs than that */
};
static const double ROUNDING = 1e-27; /* of the sum of squares */
static const double FLAT = 8;         /* noise's largest variance over its middle one */
/* The most likeness that noise has, in standard errors: of many components, and of one target. */
static const double CHANCE = 2, LONE_CHANCE = 6;
/* What lies past the most components may be this part of the difference between neighbours. */
static const double MOST_LOST = 1e-3;

typedef struct spectrum {
    bf_rows rows;
    int64_t count;
    double *vectors, *scores; /* count x targets, and count x rows */
    double *variances;        /* of each score */
    int64_t pairs, *nearest;  /* for each of the first rows, its neighbour */
    double total, beyond;     /* the variances of all the targets, and of what no score holds */
} spectrum;

static bool decompose(bf_pool *pool, bf_random random, spectrum *s)
{
    int64_t n = s->rows.count, m = s->rows.samples->outputs, k = s->count;
    double *y = bf_doubles(pool, n * m), *turned = bf_doubles(pool, m * n);
    double *work = bf_doubles(pool, bf_singular_work(k, bf_max(n, m)));
    if (!y || !turned || !work)
        return false;
    for (int64_t i = 0; i < n; i++)
        bf_copy(y + i * m, bf_targets(s->rows.samples, bf_row(&s->rows, i)), m);
    bendfit_matrix columns = bendfit_columns(y, m, n);
    bf_read_rows(&columns, (bf_range){0, m}, turned, n);
    for (int64_t at = 0; at < k * n; at++)
        s->scores[at] = bf_random_uniform(&random) - 0.5;
    for (int pass = 0; pass < 2; pass++) {
        if (pass > 0 && !bf_singular_rows(k, n, s->scores, s->variances, work))
            return false;
        bf_product(k, m, n, (bf_operand){s->scores, n}, (bf_operand){y, m}, s->vectors, m);
        if (!bf_singular_rows(k, m, s->vectors, s->variances, work))
            return false;
        bf_product(k, n, m, (bf_operand){s->vectors, m}, (bf_operand){turned, n}, s->scores, n);
    }
    s->beyond = s->total = bf_dot(y, y, n * m) / (double)n;
    for (int64_t c = 0; c < k; c++)
        s->beyond -= s->variances[c] = bf_dot(s->scores + c * n, s->scores + c * n, n) / (double)n;
    /* That difference is only as precise as the total. */
    s->beyond = fmin(fmax(0, s->beyond), s->variances[k - 1] * (double)(bf_min(n, m) - k));
    return true;
}

static bool find_pairs(bf_pool *pool, spectrum *s)
{
    int64_t n = s->rows.count;
    s->pairs = bf_min(n, bf_max(LEAST_PAIRS, NEIGHBOUR_WORK / (n * s->rows.samples->inputs)));
    s->nearest = bf_allocate(pool, s->pairs, sizeof *s->nearest);
    for (int64_t i = 0; s->nearest && i < s->pairs; i++)
        s->nearest[i] = bf_find_neighbours(&s->rows, bf_row(&s->rows, i), 1).places[0];
    return s->nearest != NULL;
}

/* The mean product of neighbours' values, which are given for each row. */
static double likeness(const spectrum *s, const double *values)
{
    double sum = 0;
    for (int64_t i = 0; i < s->pairs; i++)
        sum += values[i] * values[s->nearest[i]];
    return sum / (double)s->pairs;
}

/* Adds the direction of one target, less what the first `count` vectors hold of it, if what they
 * leave of that target is no noise. */
static bool add_lone_target(const spectrum *s, int64_t count, int64_t target, double *rest)
{
    int64_t n = s->rows.count, m = s->rows.samples->outputs;
    for (int64_t i = 0; i < n; i++)
        rest[i] = bf_targets(s->rows.samples, bf_row(&s->rows, i))[target];
    for (int64_t c = 0; c < count; c++)
        for (int64_t i = 0; i < n; i++)
            rest[i] -= s->vectors[c * m + target] * s->scores[c * n + i];
    if (!(likeness(s, rest) >
          LONE_CHANCE * bf_dot(rest, rest, n) / (double)n / sqrt((double)s->pairs)))
        return false;
    double *vector = s->vectors + count * m;
    for (int64_t k = 0; k < m; k++) {
        vector[k] = k == target;
        for (int64_t c = 0; c < count; c++)
            vector[k] -= s->vectors[c * m + target] * s->vectors[c * m + k];
    }
    double length = sqrt(bf_dot(vector, vector, m));
    for (int64_t k = 0; k < m; k++)
        vector[k] /= length;
    for (int64_t i = 0; i < n; i++)
        s->scores[count * n + i] = rest[i] / length;
    return true;
}

/* A target that is unlike the others can be smaller than all their noise together. */
static int64_t add_lone_targets(bf_pool *pool, const spectrum *s, int64_t count)
{
    double *rest = bf_doubles(pool, s->rows.count);
    for (int64_t k = 0; rest && k < s->rows.samples->outputs && count < s->count; k++)
        count += add_lone_target(s, count, k, rest);
    return count;
}

/* How many components to keep; 0 if the most that there may be would lose too much. */
static int64_t count_needed(bf_pool *pool, const spectrum *s)
{
    int64_t exact = s->count;
    double lost = s->beyond;
    while (exact > 1 && (lost += s->variances[exact - 1]) <= ROUNDING * s->total)
        exact--;
    int64_t needed = exact;
    double alike = 0, squares = 0;
    for (int64_t c = s->count - 1; c >= 0; c--) {
        alike += likeness(s, s->scores + c * s->rows.count);
        squares += s->variances[c] * s->variances[c];
        if (s->pairs >= LEAST_PAIRS && c > 0 && c < needed && 2 * c <= s->count &&
            s->variances[c] <= FLAT * s->variances[(c + s->count) / 2] &&
            alike <= CHANCE * sqrt(2 * squares / (double)s->pairs))
            needed = c;
    }
    if (needed < exact)
        needed = add_lone_targets(pool, s, needed);
    return needed < s->count || s->beyond <= MOST_LOST * (s->total - alike) ? needed : 0;
}

static void add_components(bf_pool *pool, double *mixing, int64_t count, bf_samples *samples)
{
    int64_t m = samples->outputs;
    bf_components *own = bf_allocate(pool, 1, sizeof *own);
    bf_samples scores = bf_samples_like(pool, samples, count);
    double *unmixing = bf_doubles(pool, m * count);
    if (!own || !unmixing)
        return;
    for (int64_t at = 0; at < count * m; at++)
        unmixing[at % m * count + at / m] = mixing[at] * (double)count / (double)m;
    bf_product(samples->rows, count, m,
               (bf_operand){bf_targets(samples, samples->values), samples->pitch},
               (bf_operand){unmixing, count}, bf_targets(&scores, scores.values), scores.pitch);
    *own = (bf_components){scores, mixing};
    samples->components = own;
}

bool bf_find_components(bf_fit *fit)
{
    int64_t m = fit->samples.outputs;
    if (m < LEAST_TARGETS || fit->model->link.loss != &bf_squared_loss || fit->samples.slopes ||
        bf_stopped(fit->job))
        return true;
    bf_local_pool pool = {.error = fit->job->error};
    spectrum s = {
        .rows = bf_draw_points(fit, &fit->split.train, bf_max(LEAST_PAIRS, MOST_CELLS / m)).rows};
    s.count = bf_min(MOST_COMPONENTS, bf_min(s.rows.count, m));
    s.vectors = bf_doubles(fit->pool, s.count * m);
    s.scores = bf_doubles(&pool, s.count * s.rows.count);
    s.variances = bf_doubles(&pool, s.count);
    bf_random random = bf_random_stream(bf_seed(fit->options), BF_FOR_COMPONENTS, 0, 0);
    int64_t count =
        decompose(&pool, random, &s) && find_pairs(&pool, &s) ? count_needed(&pool, &s) : 0;
    for (int64_t at = 0; at < count * m; at++)
        s.vectors[at] *= sqrt((double)m / (double)count);
    if (count > 0)
        add_components(fit->pool, s.vectors, count, &fit->samples);
    return bf_ok(fit->job->error);
}

void bf_share_components(bf_pool *pool, const bf_components *components, bf_samples *samples)
{
    if (components && samples->values)
        add_components(pool, components->mixing, components->samples.outputs, samples);
}
