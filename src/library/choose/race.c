#include "choose/race.h"

#include "base/matrix.h"

static const bf_split *fold_of(const bf_race *race, int round)
{
    return &race->folds->splits[round % race->folds->count];
}

static double pair_work(const bf_race *race, const bf_entry *e)
{
    return 2 * e->candidate.trainer->work(&e->candidate.recipe, &race->folds->fit->samples,
                                          fold_of(race, race->rounds)->train.total);
}

static double round_work(const bf_race *race)
{
    double work = 0;
    for (const bf_entry *e = race->entries; e < race->entries + race->count; e++)
        work += e->out ? 0 : pair_work(race, e);
    return work;
}

static double score(const bf_entry *e)
{
    return e->pair_loss - e->gain + e->swing;
}

/* The cheapest come first, so that a fit that is stopped early has something finished. Returns
 * whether any pair was finished, and then takes out the candidates whose pair was not. */
static bool train_pairs(bf_race *race)
{
    const bf_fit *fit = race->folds->fit;
    bf_member batch[2 * BF_MAX_CANDIDATES], *next = batch;
    for (int c = race->count - 1; c >= 0; c--)
        for (int i = 0; i < 2 && !race->entries[c].out; i++) {
            const bf_candidate *own = &race->entries[c].candidate;
            *next++ = bf_new_member(fit, own->trainer, &own->recipe, fold_of(race, race->rounds),
                                    2 * race->rounds + i);
        }
    bool counts =
        bf_train_members(fit, batch, next - batch) && !(bf_stopped(fit->job) && race->rounds > 0);
    bool any = false, finished[BF_MAX_CANDIDATES] = {false};
    for (int c = 0; c < race->count; c++)
        if (!race->entries[c].out) {
            bf_member *pair = race->entries[c].members + 2L * race->rounds;
            pair[1] = *--next;
            pair[0] = *--next;
            any |= finished[c] = bf_finished(&pair[0]) && bf_finished(&pair[1]);
        }
    for (int c = 0; counts && any && c < race->count; c++)
        race->entries[c].out = !finished[c];
    return counts && any;
}

/* The mean loss of a blend of the pairs' stored predictions, over all rounds so far. */
static double loss_of_pairs(const bf_race *race, const double *shares)
{
    const bf_fit *fit = race->folds->fit;
    int64_t outputs = fit->samples.outputs;
    bf_pool pool = {.error = fit->job->error};
    double sum = 0, *f = bf_doubles(&pool, outputs);
    for (int64_t round = 0; f && round < race->rounds; round++) {
        const bf_rows *rows = &fold_of(race, (int)round)->held_out;
        for (int64_t i = 0; i < rows->count; i++) {
            bf_zero(f, outputs);
            for (int c = 0; c < race->count; c++) {
                const bf_member *pair = race->entries[c].members + 2 * round;
                for (int64_t k = 0, at = i * outputs; shares[c] > 0 && k < outputs; k++, at++)
                    f[k] += shares[c] * (pair[0].predictions[at] + pair[1].predictions[at]) / 2;
            }
            sum += bf_row_loss(fit->model->link.loss, &fit->samples, bf_row(rows, i), f);
        }
    }
    bf_pool_free(&pool);
    return sum / (race->weight * (double)outputs);
}

/* Sets the factor on a candidate's logits that suits its held-out rows best (Guo, Pleiss, Sun and
 * Weinberger 2017). They may all be right, so it allows for a sure miss that is still to come. */
static void sharpen(bf_race *race, int c)
{
    bf_entry *e = &race->entries[c];
    double factors[BF_MAX_CANDIDATES] = {0}, best = 1, least = INFINITY;
    for (int way = -1; way <= 1; way += 2)
        for (int step = way < 0; step < MOST_SHARPNESS_STEPS; step++) {
            factors[c] = pow(SHARPNESS_STEP, way < 0 ? 1 - step : step + 1);
            double loss = loss_of_pairs(race, factors) +
                          COMING_MISS * factors[c] * e->candidate.recipe.sharpness / race->rows;
            if (!(loss < least))
                break;
            least = loss;
            best = factors[c];
        }
    e->candidate.recipe.sharpness *= best;
    for (const bf_member *m = e->members; m < e->members + 2L * race->rounds; m++)
        bf_sharpen_member(m, best);
}

/* Near its minimum any loss is a square, so averaging n members removes 1 - 1 / n of what averaging
 * all would, and a pair removes half. */
static void score_entry(bf_race *race, int c)
{
    bf_entry *e = &race->entries[c];
    double alone[BF_MAX_CANDIDATES] = {0}, member_loss = 0;
    alone[c] = 1;
    if (e->candidate.recipe.sharpness > 0)
        sharpen(race, c);
    e->rounds = race->rounds;
    e->pair_loss = loss_of_pairs(race, alone);
    const bf_member *pair = e->members + 2L * (e->rounds - 1);
    double swing = bf_swing(race->guard, pair[0].model, pair[1].model);
    e->swing = (e->swing * (e->rounds - 1) + swing) / e->rounds;
    e->member_error = 0;
    for (const bf_member *m = e->members; m < e->members + 2L * e->rounds; m++) {
        bf_score own = bf_score_member(race->folds->fit, m);
        member_loss += own.loss * m->split->held_out.weight / (2 * race->weight);
        e->member_error += own.error * m->split->held_out.weight / (2 * race->weight);
    }
    double members = bf_expected_members(race->folds);
    e->gain =
        fmin((member_loss - e->pair_loss) * (1 - 2 / members), MOST_AVERAGING_GAIN * e->pair_loss);
}

static double loss_with(const bf_race *race, const bf_shares *blend, int taken, int added)
{
    double shares[BF_MAX_CANDIDATES] = {0}, gain = 0;
    for (int c = 0; c < race->count; c++) {
        shares[c] = (blend->steps[c] + (c == added)) / (taken + 1.0);
        const bf_entry *e = &race->entries[c];
        gain += shares[c] > 0 ? shares[c] * (shares[c] * e->gain - e->swing) : 0;
    }
    return loss_of_pairs(race, shares) - gain;
}

/* Adds, step by step, the candidate that helps most (Caruana, Niculescu-Mizil, Crew and Ksikes
 * 2004). */
static bf_shares best_blend(const bf_race *race)
{
    bf_shares blend = {0};
    for (int step = 0; step < (race->folds->members ? 1 : BLEND_STEPS); step++) {
        int best = -1;
        double least = INFINITY;
        for (int c = 0; c < race->count; c++) {
            double loss = race->entries[c].out ? NAN : loss_with(race, &blend, step, c);
            if (!race->entries[c].out && (best < 0 || loss < least)) {
                least = isnan(loss) ? INFINITY : loss;
                best = c;
            }
        }
        if (++blend.steps[best] > blend.steps[blend.leader])
            blend.leader = best;
    }
    return blend;
}

static bool may_drop(const bf_race *race, int c)
{
    return race->shares.steps[c] == 0 && (race->rounds > 1 || !race->entries[c].candidate.main);
}

static void score_round(bf_race *race)
{
    const bf_rows *rows = &fold_of(race, race->rounds++)->held_out;
    race->rows += rows->total;
    race->weight += rows->weight;
    for (int c = 0; c < race->count; c++)
        if (!race->entries[c].out)
            score_entry(race, c);
    race->shares = best_blend(race);
    double bar = bf_dropping_loss(score(&race->entries[race->shares.leader]), race->folds->variance,
                                  race->rows);
    for (int c = 0; c < race->count; c++)
        race->entries[c].out |= may_drop(race, c) && !(score(&race->entries[c]) <= bar);
}

/* Takes out the worst of the costly candidates that have no share; false if there is none. */
static bool drop_worst(bf_race *race)
{
    bf_entry *worst = NULL;
    double costly = round_work(race) / COSTLY_PARTS;
    for (int c = 0; c < race->count; c++) {
        bf_entry *e = &race->entries[c];
        if (!e->out && may_drop(race, c) && pair_work(race, e) > costly &&
            (!worst || score(e) > score(worst)))
            worst = e;
    }
    if (worst)
        worst->out = true;
    return worst != NULL;
}

bool bf_wants_more_steps(const bf_race *race, int candidate)
{
    const bf_entry *e = &race->entries[candidate];
    const bf_history *history = &e->members->trained->history;
    /* The log loss falls for ever once the training rows are told apart, which is no gain. */
    if (history->rows < LEAST_HISTORY || race->folds->fit->model->link.classified ||
        e->candidate.recipe.solver->stochastic ||
        bf_is_set(race->folds->fit->options, BF_OPT_EPOCHS))
        return false;
    double last = history->values[3 * (history->rows - 1) + 1];
    double earlier = history->values[3 * (history->rows * 3 / 4) + 1];
    return last < STILL_GAINING * earlier && last < LITTLE_NOISE * race->folds->variance &&
           (e->pair_loss < NOT_OVERFITTED * last ||
            e->members->rows.count < e->members->split->train.count);
}

/* Whether only the leader is left, and more of its members would not be used. */
static bool settled(const bf_race *race)
{
    int leader = race->shares.leader;
    for (int c = 0; c < race->count; c++)
        if (!race->entries[c].out && c != leader)
            return false;
    return race->rows >= fmin(ENOUGH_EVIDENCE, race->folds->fit->all.total) &&
           (race->folds->members || race->entries[leader].candidate.recipe.epochs == 0 ||
            (race->rounds > 1 && bf_wants_more_steps(race, leader)));
}

bool bf_race_is_lost(const bf_race *race)
{
    const bf_rival *rival = race->guard->rival;
    if (!rival->eligible || race->rounds == 0)
        return rival->eligible;
    bf_comparison c = bf_compare_blend(race, &race->shares, &rival->process.held_out, 1);
    double lead = bf_wants_more_steps(race, race->shares.leader) ? LONG_RIVAL_LEAD : RIVAL_LEAD;
    return c.own + race->entries[race->shares.leader].swing > lead * c.other;
}

static double allowance(const bf_race *race)
{
    const bf_folds *folds = race->folds;
    bool refit_follows = folds->part < 1 || folds->members || folds->fit->places.latest;
    bool thin =
        race->guard->rival->exact && race->rows < fmin(ENOUGH_EVIDENCE, folds->fit->all.total);
    return race->budget * (refit_follows ? RACE_BUDGET : thin ? THIN_RACE_BUDGET : 1);
}

bf_race *bf_run_race(const bf_guard *guard, const bf_candidates *candidates)
{
    const bf_folds *folds = guard->folds;
    const bf_fit *fit = folds->fit;
    bf_race *race = bf_allocate(fit->pool, 1, sizeof *race);
    if (!race)
        return NULL;
    race->folds = folds;
    race->guard = guard;
    race->budget = candidates->budget;
    race->spent = candidates->spent;
    for (; race->count < candidates->count; race->count++)
        race->entries[race->count].candidate = candidates->each[race->count];
    do {
        bf_spend_until(folds, "trials", race->spent += round_work(race));
        if (!train_pairs(race))
            break;
        score_round(race);
        while (race->spent + round_work(race) > allowance(race) && drop_worst(race))
            continue;
    } while (!settled(race) && !bf_race_is_lost(race) &&
             race->rounds < bf_min(candidates->rounds, MOST_ROUNDS) &&
             race->spent + round_work(race) <= allowance(race) && !bf_stopped(fit->job));
    return race;
}

void bf_free_race(bf_race *race)
{
    for (int c = 0; race && c < race->count; c++)
        bf_free_members(race->entries[c].members, 2L * MOST_ROUNDS);
}

bf_blend bf_blend_of(const bf_race *race, const bf_shares *shares)
{
    bf_blend blend = bf_new_blend(race->folds->fit->pool, 2L * race->rounds * race->count);
    for (int c = 0; c < race->count; c++)
        bf_add_to_blend(&blend, race->entries[c].members, 2L * race->entries[c].rounds, 1,
                        shares->steps[c]);
    return blend;
}

bf_comparison bf_compare_blend(const bf_race *race, const bf_shares *shares,
                               const bf_predictions *other, double handicap)
{
    bf_blend blend = bf_blend_of(race, shares);
    bf_predictions own = bf_blend_held_out(race->folds->fit, &blend);
    return bf_compare(race->folds->fit, &own, other, handicap);
}

bool bf_best_dropped(const bf_race *race, bf_shares *shares)
{
    if (race->folds->fit->model->link.classified)
        return false;
    int best = -1;
    for (int c = 0; c < race->count; c++) {
        const bf_entry *e = &race->entries[c];
        if (e->out && e->rounds > 0 && (best < 0 || score(e) < score(&race->entries[best])))
            best = c;
    }
    if (best >= 0) {
        *shares = (bf_shares){.leader = best};
        shares->steps[best] = BLEND_STEPS;
    }
    return best >= 0;
}
