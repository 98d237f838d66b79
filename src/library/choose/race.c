#include "choose/race.h"

#include "model/predict.h"

#include <string.h>

static bf_member *pair_of(const bf_race *race, int candidate)
{
    return bf_members_of(race, candidate) + 2 * (int64_t)race->rounds;
}

static const bf_split *next_fold(const bf_race *race)
{
    return &race->folds[race->rounds % race->fold_count];
}

static double pair_work(const bf_race *race, int c)
{
    return 2 *
           bf_work(&race->candidates[c].recipe, &race->fit->samples, next_fold(race)->train.total);
}

double bf_round_work(const bf_race *race)
{
    double work = 0;
    for (int c = 0; c < race->count; c++)
        work += race->out[c] ? 0 : pair_work(race, c);
    return work;
}

/* The cheapest come first, so that a fit that is stopped early has something finished. */
static void train_pairs(bf_race *race)
{
    bf_member batch[2 * BF_MAX_CANDIDATES];
    int count = 0;
    for (int c = race->count - 1; c >= 0; c--)
        for (int i = 0; i < 2 && !race->out[c]; i++) {
            batch[count] = bf_new_member(race->fit, &race->candidates[c].recipe, next_fold(race),
                                         2 * race->rounds + i);
            batch[count++].share = 0;
        }
    bf_train_members(race->fit, batch, count);
    count = 0;
    for (int c = race->count - 1; c >= 0; c--)
        for (int i = 0; i < 2 && !race->out[c]; i++)
            pair_of(race, c)[i] = batch[count++];
}

static bool pair_finished(const bf_member *pair)
{
    return bf_finished(&pair[0]) && bf_finished(&pair[1]);
}

static void add_products(bf_race *race)
{
    const bf_rows *rows = &next_fold(race)->held_out;
    const bf_samples *samples = rows->samples;
    for (int64_t at = 0; at < rows->count * samples->outputs; at++) {
        const double *row = bf_row(rows, at / samples->outputs);
        double weight = bf_weight(samples, row),
               target = bf_targets(samples, row)[at % samples->outputs];
        double mean[BF_MAX_CANDIDATES] = {0};
        for (int c = 0; c < race->count && weight > 0; c++) {
            if (race->out[c])
                continue;
            double a = pair_of(race, c)[0].predictions[at] - target;
            double b = pair_of(race, c)[1].predictions[at] - target;
            mean[c] = (a + b) / 2;
            race->spreads[c] += weight * (a - b) * (a - b) / 4;
            for (int d = 0; d <= c; d++)
                race->products[d][c] = race->products[c][d] += weight * mean[c] * mean[d];
        }
    }
    race->weight += rows->weight * (double)samples->outputs;
    race->rows += rows->total;
    for (int c = 0; c < race->count; c++)
        race->weights[c] = race->out[c] ? race->weights[c] : race->weight;
}

/* With residuals a and b, a committee of n has the expected square a b + (a - b)^2 / (2 n). That is
 * a difference of noisy sums, so it is trusted only down to two thirds of the pair's own. */
static double score(const bf_race *race, int c)
{
    double pair = race->products[c][c];
    return fmax(pair - race->spreads[c] * (1 - 2 / race->committee), 2 * pair / 3);
}

static double blend_error(const bf_race *race, const double *counts)
{
    double error = 0, total = 0;
    for (int c = 0; c < race->count; c++) {
        total += counts[c];
        for (int d = 0; d < race->count; d++)
            if (counts[c] * counts[d] > 0)
                error += counts[c] * counts[d] * (c == d ? score(race, c) : race->products[c][d]);
    }
    return error / (total * total);
}

static void hand_out_shares(const bf_race *race)
{
    for (int c = 0; c < race->count; c++)
        for (int i = 0; i < 2 * race->rounds; i++)
            bf_members_of(race, c)[i].share = bf_members_of(race, c)[i].model ? race->shares[c] : 0;
}

/* Adds, step by step, the candidate that helps most (Caruana, Niculescu-Mizil, Crew and Ksikes
 * 2004). */
static void blend(bf_race *race)
{
    memset(race->shares, 0, sizeof race->shares);
    for (int step = 0; step < (race->may_blend ? BF_BLEND_STEPS : 1); step++) {
        int best = -1;
        double least = INFINITY;
        for (int c = 0; c < race->count; c++) {
            race->shares[c]++;
            double error = blend_error(race, race->shares);
            race->shares[c]--;
            if (!race->out[c] && (best < 0 || error < least)) {
                least = isnan(error) ? INFINITY : error;
                best = c;
            }
        }
        if (best < 0)
            return;
        race->shares[best]++;
        race->leader =
            step == 0 || race->shares[best] > race->shares[race->leader] ? best : race->leader;
    }
    hand_out_shares(race);
}

/* Reports each candidate's score, in the user's units, over the rounds that it ran. */
static void report_scores(const bf_race *race)
{
    const bendfit_model *model = race->fit->model;
    for (int c = 0; c < race->count; c++) {
        if (race->out[c])
            continue;
        double squares = 0, rows = 0;
        for (const bf_member *m = bf_members_of(race, c); m < pair_of(race, c); m++) {
            squares +=
                m->split->held_out.weight *
                bf_mean_square_error(race->fit->job, model, &m->split->held_out, m->predictions);
            rows += m->split->held_out.weight;
        }
        bf_note_number(race->fit->model, BENDFIT_TRIALS, race->candidates[c].name, squares / rows);
    }
}

bool bf_run_round(bf_race *race)
{
    train_pairs(race);
    if (!bf_ok(race->fit->job->error) || (bf_stopped(race->fit->job) && race->rounds > 0))
        return false;
    bool any = false;
    for (int c = 0; c < race->count; c++)
        any |= !race->out[c] && pair_finished(pair_of(race, c));
    if (!any)
        return false;
    for (int c = 0; c < race->count; c++)
        race->out[c] |= !pair_finished(pair_of(race, c));
    add_products(race);
    race->rounds++;
    blend(race);
    report_scores(race);
    /* A mean of n squares is uncertain by about sqrt(2 / n) of itself, and more with heavy tails.
     * And however small the leader's error is, one bad row may be still to come. */
    double bar = score(race, race->leader) * (1 + 3 / sqrt(race->rows) + 50 / race->rows) +
                 0.03 * race->variance * race->weight / race->rows;
    for (int c = 0; c < race->count; c++)
        race->out[c] |= race->shares[c] == 0 && !(score(race, c) <= bar);
    return true;
}

bool bf_drop_worst(bf_race *race)
{
    int worst = -1;
    double costly = bf_round_work(race) / 8;
    for (int c = 0; c < race->count; c++)
        if (!race->out[c] && race->shares[c] == 0 && pair_work(race, c) > costly &&
            (worst < 0 || score(race, c) > score(race, worst)))
            worst = c;
    if (worst >= 0)
        race->out[worst] = true;
    return worst >= 0;
}

bool bf_recall_best(bf_race *race)
{
    int best = -1;
    for (int c = 0; c < race->count; c++)
        if (race->out[c] && race->weights[c] > 0 &&
            (best < 0 ||
             score(race, c) / race->weights[c] < score(race, best) / race->weights[best]))
            best = c;
    if (best < 0)
        return false;
    memset(race->shares, 0, sizeof race->shares);
    race->shares[race->leader = best] = BF_BLEND_STEPS;
    hand_out_shares(race);
    return true;
}
