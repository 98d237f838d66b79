/* How one network is made: its shape, its start and its training. */
#pragma once

#include "engine/samples.h"
#include "model/report.h"
#include "options/options.h"

typedef struct bf_recipe {
    const bf_bends *bends; /* may be null */
    bf_widths hidden;
    int activation;
    bf_start_kind start;
    double steepness;
    const bf_solver *solver;
    bf_solver_settings settings;
    double rate, sparsity, dropout;
    double shrinkage; /* by decoupled decay, a whole run at a falling rate divides weights by e to
                         this */
    /* For classes, as a member: the part of each label that is spread over all classes, and a
     * factor on the trained logits, which makes up for that. Each is 0 if it is not used. */
    double smoothing, sharpness;
    /* Parts of the run: over which the rate first rises, and over which the weights are averaged.
     */
    double warm_up, averaging;
    bool falling, shuffle; /* falling: the rate goes linearly to 0 */
    bool single;           /* it trains in single precision */
    int64_t batch;         /* 0 for all rows */
    int64_t epochs, patience;
    uint64_t seed;
    int64_t member;
    bool focused; /* as a member, it trains on a few rows for each parameter: see focus.h */
    bool alone;   /* it is the whole model, and has all the threads */
} bf_recipe;

/* What a solver does when the user names nothing else. */
bf_recipe bf_plain_recipe(const bf_solver *solver, double rows);

/* Replaces each part of the recipe that the user has named. */
void bf_obey_options(bf_recipe *recipe, const bf_options *options);

/* Chooses what depends on the other parts: a steepness or rate of 0, and epochs below 0. */
void bf_complete_recipe(bf_recipe *recipe, double rows);

/* Gives the recipe this network's bends, widths and activation. */
void bf_shape_like(bf_recipe *recipe, const bf_network *network);

/* Why its training cannot take in derivatives, as in "cannot be learnt ..."; null if it can. */
const char *bf_slope_obstacle(const bf_recipe *recipe);

static inline bool bf_learns_slopes(const bf_recipe *recipe, const bf_samples *samples)
{
    return samples->slopes && !bf_slope_obstacle(recipe);
}

/* How many numbers a row gives it to fit, on average. */
double bf_residuals_in_row(const bf_recipe *recipe, const bf_samples *samples);

void bf_report_recipe(bf_report *report, const bf_recipe *recipe, const bf_rows *rows);

/* Of size 0 if it is past the limits, which training will report. */
bf_network bf_network_by(const bf_recipe *recipe, const bf_samples *samples);

/* An estimate of the multiply-adds in training on this many rows. */
double bf_recipe_work(const bf_recipe *recipe, const bf_samples *samples, double rows);
