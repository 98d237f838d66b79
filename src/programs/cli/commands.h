/* The commands, and what they share. Every failure ends the program. */
#pragma once

#include "plot/plot.h"
#include "table/dataset.h"
#include "terminal/message.h"
#include "terminal/output.h"
#include "terminal/print.h"
#include "terminal/progress.h"

#include <math.h>

extern const command fit_command, predict_command, eval_command, info_command, sweep_command,
    compare_command, curve_command, forecast_command, export_command, demo_command;

/* inputs.c */

bendfit_model *load_model(bendfit_context *context, const char *path);
plan *plan_of(const arguments *args, const bendfit_model *model);

/* Read a table: for a new fit, by the user's flags; as a model's first one was read; or by a
 * settled plan. */
dataset *read_for_fit(const arguments *args, const char *path);
dataset *read_for_model(const arguments *args, const bendfit_model *model, const char *path);
dataset *read_by_plan(const arguments *args, plan *p, const char *path);

/* Refuses a series that is too short to have a window, which only read_by_plan lets pass. */
dataset *with_windows(dataset *set);

/* A context with the user's options, except those skipped, and with those that the plan implies. */
bendfit_context *context_for(const arguments *args, const plan *p, const char *const *skipped);

/* For `-o`: checked before the work, and written after it with the plan. The path may be null. */
void check_model_path(const char *path, const char *const *keep);
void save_model(bendfit_context *context, bendfit_model *model, const plan *p, const char *path);

/* describe.c */

char *describe_shape(const bendfit_model *model);
json_t *facts_of(const bendfit_model *model, bendfit_list list);

/* The shape, the report, and any coefficients. */
json_t *describe_model(bendfit_context *context, const bendfit_model *model);

/* Prints such a description, with the trials and the findings. */
void print_description(const arguments *args, const bendfit_model *model, json_t *description);

/* Adds a score's numbers to a row of a table. */
void put_score(json_t *row, const bendfit_score *score);
double rmse_standard_error(const bendfit_score *score);

/* pictures.c */

/* With one input: the data, the fit and each unit's bend. The data may be null. */
void draw_curve(figure *f, const char *title, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data);

/* That or, with more inputs, predictions and residuals; and the learning curve. */
void draw_model(const char *path, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data);
