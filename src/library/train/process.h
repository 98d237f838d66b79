/* A kernel model with a centre at each point, and its errors on rows that it has not seen. */
#pragma once

#include "train/tuning.h"

/* So many are always solved, even after a stop. */
enum { BF_QUICK_POINTS = 1024 };

typedef struct bf_kernel_recipe {
    double bandwidth;
    const bf_warp *warps;
    bf_noise noise;
} bf_kernel_recipe;

/* Its arrays belong to the fit's pool. */
bf_kernel_recipe bf_tuned_recipe(const bf_fit *fit, const bf_points *points,
                                 const bf_tuning *tuning);

/* Gives the model its centres, and parameters of 0. Null on an error. */
const bf_centres *bf_place_centres(bendfit_model *model, const bf_points *points,
                                   const bf_kernel_recipe *recipe, int64_t components);

/* Gives the model its core. Unless it is null, `left_out` gets each point's prediction without it
 * and its group. False, with no error, if the matrix is singular or a stop cuts the work short. */
bool bf_solve_kernel(const bf_job *job, bendfit_model *model, const bf_points *points,
                     const bf_kernel_recipe *recipe, double *left_out);

/* A tuned kernel model, as a Gaussian process. */
typedef struct bf_process {
    bendfit_model *model;
    bf_doubt doubt; /* in the model's pool */
    bf_predictions held_out;
    double *doubts;     /* for those rows */
    double *amplitudes; /* for each target: its variance over the doubt's square */
} bf_process;

/* The held-out rows are the points, if `leave_out`, and then `others`. False, with no error, if a
 * stop cuts the work short. */
bool bf_fit_process(const bf_fit *fit, bendfit_model *model, const bf_points *points,
                    const bf_tuning *tuning, bool leave_out, const bf_rows *others,
                    bf_process *process);

/* Calibrates the fit's model, which has the process's core. Its intervals are at least `caution`
 * times as wide as the process itself believes. */
void bf_calibrate_process(const bf_fit *fit, const bf_process *process, double caution);
