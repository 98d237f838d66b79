/* With k = exp(-|d|^2 / 2) and d = v_i - v_l, slope a at point i has the covariance -k d_a with the
 * value at point l, and k ([a = b] - d_a d_b) with slope b there (Rasmussen and Williams 2006,
 * 9.4). */
#include "train/conditions.h"

#include "base/matrix.h"

static bool is_of_use(const bf_points *points, int64_t point, int64_t input)
{
    const bf_samples *samples = points->rows.samples;
    for (int64_t k = 0; k < samples->outputs && points->high[input] > points->low[input]; k++)
        if (!isnan(bf_slopes(samples, bf_row_number(&points->rows, point), k)[input]))
            return true;
    return false;
}

static void list_slopes(bf_conditions *c, int64_t room)
{
    const bf_rows *rows = &c->points->rows;
    int64_t inputs = rows->samples->inputs, all = 0, seen = 0;
    for (int64_t at = 0; at < rows->count * inputs; at++)
        all += is_of_use(c->points, at / inputs, at % inputs);
    for (int64_t i = 0; i < rows->count; i++) {
        bool due = c->listed * all <= seen * room;
        for (int64_t j = 0; j < inputs; j++) {
            bool useful = is_of_use(c->points, i, j);
            seen += useful;
            c->places[c->listed] = (bf_slope_place){i, j, c->listed};
            c->listed += useful && due && c->listed < room;
        }
    }
}

bf_conditions bf_new_conditions(bf_pool *pool, const bf_points *points, int64_t targets,
                                int64_t most)
{
    int64_t n = points->rows.count, room = points->rows.samples->slopes ? bf_max(0, most - n) : 0;
    bf_conditions c = {points, targets, .places = bf_allocate(pool, room + 1, sizeof *c.places),
                       .known = bf_allocate(pool, room + 1, sizeof *c.known)};
    if (c.places && room > 0)
        list_slopes(&c, room);
    c.given = bf_doubles(pool, targets * (n + c.listed));
    c.rates = bf_doubles(pool, c.listed + 1);
    return c;
}

static bool same_blanks(const double *one, const double *other, int64_t count)
{
    for (int64_t s = 0; s < count; s++)
        if (!isnan(one[s]) != !isnan(other[s]))
            return false;
    return true;
}

bool bf_next_run(bf_conditions *c)
{
    int64_t n = c->points->rows.count, first = c->run.first + c->run.count;
    c->run = first < c->targets ? (bf_range){first, 1} : (bf_range){0, 0};
    const double *slopes = bf_given(c, c->run.first) + n;
    while (first + c->run.count < c->targets &&
           same_blanks(slopes, bf_given(c, first + c->run.count) + n, c->listed))
        c->run.count++;
    c->count = n;
    for (int64_t s = 0; s < c->listed; s++)
        if (!isnan(slopes[s]))
            c->known[c->count++ - n] = c->places[s];
    return c->run.count > 0;
}

void bf_gather_run(const bf_conditions *c, double *out)
{
    int64_t n = c->points->rows.count;
    for (int64_t k = 0; k < c->run.count; k++, out += c->count) {
        const double *given = bf_given(c, c->run.first + k);
        bf_copy(out, given, n);
        for (int64_t s = 0; s < c->count - n; s++)
            out[n + s] = given[n + c->known[s].number] / c->rates[c->known[s].number];
    }
}

static double apart(const bf_centres *centres, int64_t input, int64_t i, int64_t l)
{
    return centres->values[input * centres->pitch + i] -
           centres->values[input * centres->pitch + l];
}

void bf_fill_covariance(const bf_conditions *c, const bf_centres *centres, const double *kernel,
                        bf_noise noise, double *matrix)
{
    const bf_points *points = c->points;
    int64_t n = points->rows.count;
    for (int64_t first = 0, end = 0; first < n; first = end) {
        end = bf_group_end(points, first);
        for (int64_t i = first; i < end; i++) {
            double *row = matrix + i * c->count;
            if (matrix != kernel)
                bf_copy(row, kernel + i * n, i + 1);
            for (int64_t l = first; l <= i; l++)
                row[l] += noise.shared;
            row[i] += noise.own / points->weights[i];
        }
    }
    for (int64_t s = 0; s < c->count - n; s++) {
        int64_t i = c->known[s].point, a = c->known[s].input;
        const double *k = kernel + i * n;
        double *row = matrix + (n + s) * c->count;
        for (int64_t l = 0; l < n; l++)
            row[l] = -k[l] * apart(centres, a, i, l);
        for (int64_t t = 0; t <= s; t++) {
            int64_t l = c->known[t].point, b = c->known[t].input;
            row[n + t] = k[l] * (a == b) + row[l] * apart(centres, b, i, l);
        }
        row[n + s] += noise.slopes[a] / points->weights[i];
    }
}

void bf_fold_slopes(const bf_conditions *c, const bf_centres *centres, const double *kernel,
                    double *matrix, double *pulls)
{
    int64_t n = c->points->rows.count, pitch = centres->pitch;
    for (int64_t s = 0; s < c->count - n; s++) {
        int64_t i = c->known[s].point, a = c->known[s].input;
        const double *k = kernel + i * n;
        double *row = matrix + (n + s) * c->count;
        /* An entry with slope b is d_b times that with the value, and k more if a = b. */
        for (int64_t t = 0; t < s && c->known[t].point < i; t++) {
            int64_t l = c->known[t].point, b = c->known[t].input;
            double pull = row[n + t] * k[l] * apart(centres, a, i, l);
            pulls[b * pitch + i] -= pull;
            pulls[b * pitch + l] += pull;
            row[l] += row[n + t] * apart(centres, b, i, l);
            matrix[i * c->count + l] += a == b ? row[n + t] : 0;
        }
        for (int64_t l = 0; l < n; l++) {
            pulls[a * pitch + i] -= l == i ? 0 : row[l] * k[l];
            pulls[a * pitch + l] += l == i ? 0 : row[l] * k[l];
            matrix[bf_max(i, l) * c->count + bf_min(i, l)] -= row[l] * apart(centres, a, i, l);
        }
    }
}
