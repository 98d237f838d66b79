/* How one network is made: its shape, its start and its training. */
#pragma once

#include "model/model.h"
#include "options/options.h"

typedef struct bf_recipe {
    bf_widths hidden;
    int activation;
    bf_start_kind start;
    double steepness;
    const bf_solver *solver;
    bf_solver_settings settings;
    double rate;
    bool falling, shuffle; /* falling: the rate goes linearly to 0 */
    int64_t batch;         /* 0 for all rows */
    int64_t epochs, patience;
    uint64_t seed;
    int64_t member;
    bool alone; /* it is the whole model, and has all the threads */
} bf_recipe;

/* What a solver does when the user names nothing else. */
bf_recipe bf_plain_recipe(const bf_solver *solver, double rows);

/* Replaces each part of the recipe that the user has named. */
void bf_obey_options(bf_recipe *recipe, const bf_options *options);

/* Chooses what depends on the other parts: a steepness or rate of 0, and epochs below 0. */
void bf_complete_recipe(bf_recipe *recipe, double rows);

/* Adds the recipe to the model's report. */
void bf_report_recipe(bendfit_model *model, const bf_recipe *recipe, double rows);

/* Makes the model a network with the recipe's starting weights or, unless it is null, a copy of
 * `start` that is ready to go on. */
bool bf_begin_network(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                      const bendfit_model *start, const bf_rows *rows);

typedef struct bf_outcome {
    bf_stop stop;
    double l2, train_mse;
} bf_outcome;

/* The one training loop. It goes on from the model's checkpoint or, if there is none, from its
 * weights, and leaves a checkpoint. With validation rows the model gets the best weights on them.
 */
bf_outcome bf_train(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                    const bf_rows *rows, const bf_rows *validation);
