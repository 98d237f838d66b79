#include "train/calibrate.h"

#include "base/matrix.h"

/* Rows whose errors are sorted, over all processes, and how many targets of each. */
enum { MOST_USED = 20000, MOST_IN_ROW = 16, SCORES_FOR_99 = 99 };

/* For every stride-th row, a line: whether it counts, and its error in each of the band's targets.
 */
static void list_errors(const bf_band *band, const bf_predictions *held_out, const double *sizes,
                        int64_t stride, double *line)
{
    const bf_samples *samples = held_out->rows.samples;
    for (int64_t i = 0; i < held_out->rows.count; i += stride, line += 1 + band->count) {
        const double *f = held_out->values + i * samples->outputs;
        const double *y = bf_targets(samples, bf_row(&held_out->rows, i));
        double size = sizes ? sizes[i] : 1;
        line[0] = size > 1e-9;
        for (int64_t k = 0; line[0] > 0 && k < band->count; k++)
            line[1 + k] = fmin(fabs(f[band->targets[k]] - y[band->targets[k]]) / size, BF_LARGEST);
    }
}

void bf_score_band(const bf_job *job, bf_band *band, const bf_predictions *held_out,
                   const double *sizes)
{
    int64_t stride = bf_max(1, bf_divide_up((int64_t)held_out->rows.total, MOST_USED)),
            width = 1 + band->count;
    int64_t lines = 0,
            first = bf_items_before(job, bf_divide_up(held_out->rows.count, stride), &lines);
    bf_local_pool pool = {.error = job->error};
    double *errors = bf_doubles(&pool, lines * width),
           *scores = bf_doubles(&pool, lines * band->count);
    if (!scores)
        return;
    list_errors(band, held_out, sizes, stride, errors + first * width);
    bf_sum(job, errors, lines * width);
    int64_t count = 0, counted = 0, step = bf_divide_up(band->count, MOST_IN_ROW);
    for (int64_t i = 0; i < lines; i++)
        counted += errors[i * width] > 0;
    for (int64_t k = 0; k < band->count; k++) {
        double *scale = &band->scales[k];
        *scale = 0;
        for (int64_t i = 0; i < lines; i++)
            *scale += errors[i * width + 1 + k] / (double)lines;
        for (int64_t i = k % step; i < lines; i += step)
            if (errors[i * width] > 0)
                scores[count++] = *scale > 0 ? errors[i * width + 1 + k] / *scale : 0;
    }
    /* Evenly spaced ranks are kept, rounded up, so that coverage can only grow. */
    bf_sort(scores, count);
    int64_t kept = band->score_count = bf_min(bf_min(count, counted), BF_MOST_SCORES);
    for (int64_t i = 0; i < kept; i++)
        band->scores[i] = scores[bf_min(count, bf_divide_up((i + 1) * (count + 1), kept + 1)) - 1];
}

bool bf_calibrate(const bf_job *job, bendfit_model *model, const bf_predictions *held_out,
                  const double *sizes)
{
    bf_pool *pool = &model->pool;
    int64_t each = model->outputs > BF_FEW_TARGETS ? model->outputs : 1;
    model->band_count = model->outputs / each;
    model->bands = bf_allocate(pool, model->band_count, sizeof *model->bands);
    for (int64_t b = 0; b < model->band_count && bf_ok(job->error); b++) {
        bf_band *band = &model->bands[b];
        *band = (bf_band){each, .targets = bf_allocate(pool, each, sizeof *band->targets),
                          .scales = bf_doubles(pool, each)};
        band->scores = bf_doubles(pool, bf_min((int64_t)held_out->rows.total, BF_MOST_SCORES));
        for (int64_t k = 0; band->targets && k < each; k++)
            band->targets[k] = b + k;
        if (band->targets)
            bf_score_band(job, band, held_out, sizes);
    }
    return bf_ok(job->error);
}

double bf_typical_score(const bf_band *band)
{
    double squares = 0;
    for (int64_t i = 0; i < band->score_count; i++)
        squares += band->scores[i] * band->scores[i] / (double)band->score_count;
    return sqrt(squares);
}

/* The size that Student's t stays below with this probability: the normal one, by Newton's method,
 * and Gleason's (2000) step from it. */
static double student_size(double level, double freedom)
{
    double z = 0;
    for (int step = 0; step < 16; step++)
        z += (level - erf(z * M_SQRT1_2)) * sqrt(M_PI_2) * exp(z * z / 2);
    return sqrt(freedom * expm1(z * z * (freedom - 1.5) / pow(freedom - 1, 2)));
}

void bf_raise_scores(bf_pool *pool, bf_band *band, double deviation, double rows)
{
    int64_t own = band->score_count, count = bf_max(own, SCORES_FOR_99);
    double *scores = bf_doubles(pool, count);
    for (int64_t i = 0; scores && own > 0 && i < count; i++) {
        int64_t rank = bf_divide_up((i + 1) * (own + 1), count + 1);
        double level = (double)(i + 1) / (double)(count + 1);
        scores[i] = fmax(band->scores[bf_min(rank, own) - 1],
                         deviation * student_size(level, fmax(rows, 3)));
    }
    if (scores && own > 0) {
        band->scores = scores;
        band->score_count = count;
    }
}
