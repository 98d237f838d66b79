/* A row's donor for an input is the nearest of some random rows, in the few inputs that are most
 * related to that one. Its value then fits the row. With no related inputs it is any other row.
 *
 * Two inputs are related by the square of Cramer's V, less what chance gives (Bergsma 2013). That
 * sees curved relations as well as straight ones, and takes numbers, categories and blanks. */
#include "base/random.h"
#include "study/explanation.h"

enum { RELATIVES = 3, CANDIDATES = 64, NUMBER_GROUPS = 8, GROUPS = 16 };

/* About that of two normal variables with a correlation of 0.4. */
static const double LEAST_RELATION = 0.02;

typedef struct relative {
    const bf_subject *subject; /* null for none */
    double relation;
} relative;

/* Blanks have the last group. A category with more values than groups shares them. */
static uint8_t group_of(const bf_subject *s, int64_t row)
{
    int64_t point = (int64_t)s->places[row];
    if (point == s->points)
        return GROUPS - 1;
    return (uint8_t)(s->column->category ? point % (GROUPS - 1)
                                         : point * NUMBER_GROUPS / s->points);
}

static double find_relation(const bf_drawn *d, const uint8_t *a, const uint8_t *b)
{
    int both[GROUPS][GROUPS] = {{0}}, in_a[GROUPS] = {0}, in_b[GROUPS] = {0};
    for (int64_t i = 0; i < d->rows; i++)
        both[a[i]][b[i]]++;
    for (int g = 0; g < GROUPS; g++)
        for (int h = 0; h < GROUPS; h++) {
            in_a[g] += both[g][h];
            in_b[h] += both[g][h];
        }
    double contingency = -1, freedom_a = -1, freedom_b = -1;
    for (int g = 0; g < GROUPS; g++) {
        freedom_a += in_a[g] > 0;
        freedom_b += in_b[g] > 0;
        for (int h = 0; h < GROUPS; h++)
            if (both[g][h] > 0)
                contingency += (double)both[g][h] * both[g][h] / ((double)in_a[g] * in_b[h]);
    }
    double chance = freedom_a * freedom_b / (double)d->distinct;
    return (contingency - chance) / fmax(fmin(freedom_a, freedom_b), 1);
}

/* Keeps the closest relatives, the closest first. */
static void offer(relative *list, relative next)
{
    for (int r = 0; r < RELATIVES; r++)
        if (next.relation > fmax(list[r].relation, LEAST_RELATION)) {
            relative displaced = list[r];
            list[r] = next;
            next = displaced;
        }
}

static double distance(const relative *list, int64_t row, int64_t other)
{
    double sum = 0;
    for (int r = 0; r < RELATIVES && list[r].subject; r++) {
        const bf_subject *s = list[r].subject;
        double a = s->places[row], b = s->places[other], blank = (double)s->points;
        bool ordered = !s->column->category && a != blank && b != blank;
        double apart = a == b ? 0 : ordered ? (a - b) / (blank - 1) : 1;
        sum += list[r].relation * apart * apart;
    }
    return sum;
}

static int64_t find_donor(const bf_drawn *d, const relative *list, int64_t row, bf_random *random)
{
    int64_t donor = row;
    double least = INFINITY;
    for (int c = 0; c < CANDIDATES && least > 0; c++) {
        int64_t other = bf_min((int64_t)(bf_random_uniform(random) * (double)d->rows), d->rows - 1);
        double apart = d->sources[other] == d->sources[row] ? INFINITY : distance(list, row, other);
        if (apart < least) {
            least = apart;
            donor = other;
        }
    }
    return donor;
}

int64_t *bf_find_donors(bf_pool *pool, const bf_drawn *d, const bf_subject *subjects, int64_t count,
                        uint64_t seed)
{
    int64_t rows = d->rows, *donors = bf_allocate(pool, count * rows, sizeof *donors);
    uint8_t *groups = bf_allocate(pool, count * rows, sizeof *groups);
    relative *lists = bf_allocate(pool, count * RELATIVES, sizeof *lists);
    if (!donors || !groups || !lists)
        return NULL;
    for (int64_t a = 0; a < count; a++) {
        for (int64_t i = 0; i < rows; i++)
            groups[a * rows + i] = group_of(&subjects[a], i);
        for (int64_t b = 0; b < a; b++) {
            double relation = find_relation(d, groups + a * rows, groups + b * rows);
            offer(lists + a * RELATIVES, (relative){.subject = &subjects[b], .relation = relation});
            offer(lists + b * RELATIVES, (relative){.subject = &subjects[a], .relation = relation});
        }
    }
    for (int64_t a = 0; a < count; a++) {
        bf_random random = bf_random_stream(seed, BF_FOR_EXPLANATION, a + 1, 0);
        for (int64_t i = 0; i < rows; i++)
            donors[a * rows + i] = find_donor(d, lists + a * RELATIVES, i, &random);
    }
    return donors;
}
