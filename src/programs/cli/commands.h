/* The commands, and what they share. Every failure ends the program. */
#pragma once

#include "plot/plot.h"
#include "table/classes.h"
#include "table/dataset.h"
#include "terminal/inner_inputs.h"
#include "terminal/message.h"
#include "terminal/output.h"
#include "terminal/print.h"
#include "terminal/progress.h"
#include "terminal/words.h"

#include <math.h>

extern const command fit_command, predict_command, eval_command, info_command, explain_command,
    sweep_command, compare_command, curve_command, forecast_command, export_command, demo_command;

/* Even with --verbose, text has at most this many characters in a list, and rows in a table. */
enum { VERBOSE_WIDTH = 800, VERBOSE_ROWS = 100 };

static inline double cell_at(const bendfit_matrix *m, int64_t row, int64_t column)
{
    return m->data[row * m->row_stride + column * m->column_stride];
}

static inline double weight_at(const bendfit_data *data, int64_t row)
{
    return data->weights ? data->weights[row] : 1;
}

/* inputs.c */

/* It also lets the context fill blanks, since the plan decides which rows get that far. */
bendfit_model *load_model(bendfit_context *context, const char *path);
plan *plan_of(const arguments *args, const bendfit_model *model);
plan *choose_plan(const arguments *args, const table *t);

/* Read a table: for a new fit, by the user's flags; as a model's first one was read; or by a
 * settled plan. */
dataset *read_for_fit(const arguments *args, const char *path, bool automatic);
dataset *read_for_model(const arguments *args, const bendfit_model *model, const char *path);
dataset *read_by_plan(const arguments *args, plan *p, const char *path);
dataset *load_by_plan(table *t, plan *p); /* takes over a table that is open already */

/* Refuses a series that is too short to have a window, which only read_by_plan lets pass. */
dataset *with_windows(dataset *set);

/* The value of the option "log" that the plan implies. */
char *logarithm_names(const plan *p);

/* A context with the user's options, except those skipped, and with those that the plan implies. */
bendfit_context *context_for(const arguments *args, const plan *p, const char *const *skipped);

/* For `-o`: checked before the work, and written after it with the plan. The path may be null. */
void check_model_path(const char *path, const char *const *keep);
void save_model(bendfit_context *context, bendfit_model *model, const plan *p, const char *path);

/* incomplete.c */

/* Whether the options leave the model and its solver to the automatic choice. */
bool leaves_choice(const arguments *args);

/* Sets the plan's rule by --incomplete or else by the model, which is null for a new fit. */
void choose_incomplete(const arguments *args, const bendfit_model *model, bool automatic, plan *p);

/* Tells a context for fits of the plan's categories, and whether to fill. */
void describe_inputs(bendfit_context *context, const plan *p);

/* keep.c: the columns that `predict --keep` copies to the front. */

typedef struct keeper {
    GArray *columns;
    GPtrArray *names, *cells; /* the second holds each row's in turn, as the table reads them */
} keeper;

keeper *keeper_new(table *t, char *const *list, const bendfit_model *model);
void keeper_free(keeper *k);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(keeper, keeper_free)

/* As CSV, with a comma after each. */
void print_kept_names(FILE *out, const keeper *k);
void print_kept_row(FILE *out, const keeper *k, int64_t row);

/* classes.c */

/* What the library calls a model's error, and how it is shown: in keys, in words and on an axis. */
typedef struct error_kind {
    const char *recorded, *key, *words, *axis;
    double (*shown)(double recorded);
} error_kind;

const error_kind *error_kind_of(bool classes);

/* From the report, on the rows "train", "validation" or "linear_validation"; NaN if it has none. */
double recorded_error(const bendfit_model *model, const char *rows);

/* The place of the first of the largest. */
int64_t likeliest(const double *probabilities, int64_t count);

/* A target's name, or "p_" and a class's. */
char *output_name(const bendfit_model *model, int64_t k);

/* The user's text as one cell of CSV, where a number stays a number. */
void print_cell(FILE *out, const char *text);

/* Adds them to `result`, and prints it. */
void print_class_errors(const arguments *args, bendfit_context *context, const bendfit_model *model,
                        const bendfit_data *data, json_t *result);

/* describe.c */

char *describe_shape(const bendfit_model *model);
json_t *facts_of(const bendfit_model *model, bendfit_list list);

/* Of a linear model. The coefficients are terms x outputs. */
char *term_name(const bendfit_model *model, int64_t term);
double *coefficients_of(bendfit_context *context, const bendfit_model *model);

/* The shape, the report, and any coefficients: all for --json, and else as many as are printed. */
json_t *describe_model(const arguments *args, bendfit_context *context, const bendfit_model *model);

/* Prints such a description with the trials, and for --json the findings. */
void print_description(const arguments *args, const bendfit_model *model, json_t *description);

/* summary.c */

/* A line of the report; a note, if standard output is taken by JSON or CSV. */
#define say(args, ...) print_line((args)->json || (args)->csv ? stderr : stdout, __VA_ARGS__)

/* By the time limit or by Ctrl-C. */
bool was_stopped(const bendfit_model *model);

/* "y from a, b" */
char *describe_task(const arguments *args, const plan *p);

void say_model(const arguments *args, const bendfit_model *model, double seconds); /* or NaN */
void say_what_was_learnt(const arguments *args, bendfit_context *context,
                         const bendfit_model *model);
void say_findings(const arguments *args, const bendfit_model *model);

/* baseline.c */

bool is_plain_linear(const bendfit_model *model);

/* With the model's own split and named logarithms, after a fit that took `spent` seconds. Null if
 * the model is that already, or if there is no time. */
bendfit_model *fit_baseline(const arguments *args, const bendfit_model *model,
                            const bendfit_data *data, double spent);

/* scores.c */

/* What is not known is NaN. Classes count as one target, whose `mse` is the log loss. */
typedef struct target_score {
    double mse, r2, linear_mse, linear_r2, worst_relative;
    double accuracy, linear_accuracy, auc;
} target_score;

typedef struct row_scores {
    const char *kind; /* of rows: "training", "held-out" or "test" */
    double rows, yesterday_mse;
    int64_t targets; /* 1 if only their mean is known */
    target_score each[];
} row_scores;

/* The first two are null if the model has no such figure. A baseline may be null. */
row_scores *held_out_scores(const bendfit_model *model, const bendfit_model *baseline);
row_scores *recorded_scores(const bendfit_model *model, const char *kind, const char *rows);
row_scores *measure_scores(bendfit_context *context, const bendfit_model *model,
                           const bendfit_model *baseline, const bendfit_data *data,
                           const char *kind);
target_score pool_scores(const row_scores *s);

/* One table for both, either of which may be null. */
void print_scores(const arguments *args, const bendfit_model *model, const row_scores *first,
                  const row_scores *second);

int64_t count_used(const bendfit_data *data);     /* the rows whose weight is not 0 */
double target_variance(const bendfit_data *data); /* its mean over the targets */
double r_squared(double mse, double variance);
void put_r_squared(json_t *row, const char *key, double r2);

/* wild.c */

typedef struct wild_value {
    int64_t place, column; /* its row of the data, or its place in a series; the model's column */
    double value;
} wild_value;

/* "line 7 (y = 1000)" */
char *describe_wild_value(const dataset *set, const wild_value *v);

/* For a model that was just fitted to this set. */
void say_wild_values(const arguments *args, const dataset *set, const bendfit_model *model);
void put_wild_values(json_t *result, const dataset *set, const bendfit_model *model);

/* A model that is good only for its wild cells; null if the data cannot be fitted. */
bendfit_model *look_for_wild_cells(const bendfit_data *data, const plan *p, const char *logarithms);

/* Gives their rows the weight 0, if the model's fit set rows aside. */
void set_wild_rows_aside(dataset *set, const bendfit_model *model);

/* fit_report.c */

typedef struct fitted {
    bendfit_context *context;
    const bendfit_model *model;
    const dataset *set, *test;      /* the second may be null */
    const char *left_out, *missing; /* the columns that were, and those that miss cells */
    double seconds;
} fitted;

void report_fit(const arguments *args, const fitted *fit);

/* study.c */

/* Starts the clock of --time-limit, and reads the table. */
dataset *begin_study(const arguments *args, bool automatic);

/* False if the time limit or Ctrl-C came first. */
bool cross_validate(const arguments *args, bendfit_context *context, const dataset *set,
                    bendfit_score *score, bendfit_status *status);

/* Adds a score's numbers to a row of a table. */
void put_score(json_t *row, const error_kind *kind, const bendfit_score *score);

/* That of the held-out error as it is shown. */
double standard_error(const error_kind *kind, const bendfit_score *score);

/* Prints the result, whose `member` is such a table, and names what was not finished. */
void print_study(const arguments *args, const dataset *set, json_t *result, const char *member,
                 const GPtrArray *unfinished);

/* effects.c */

const char *bare_output_name(const bendfit_model *model, int64_t output); /* a target or class */
char *name_of_point(const bendfit_effect *effect, int64_t point);

/* The output whose curve is shown, where only one can be. Of two classes, the second. */
int64_t most_moved_output(const bendfit_model *model, const bendfit_effect *effect,
                          const double *mean);

/* The importances, and the curves of the first few inputs. */
void draw_explanation(const char *path, const bendfit_model *model, const bendfit_explanation *e);

/* class_pictures.c: how true the probabilities are, and how often each class is found. */
void draw_classes(figure *f, bendfit_context *context, const bendfit_model *model,
                  const bendfit_data *data);

/* pictures.c */

/* With one input: the data, the fit and each unit's bend. The data may be null. */
void draw_curve(figure *f, const char *title, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data);

/* That or, with more inputs, predictions and residuals; and the learning curve. */
void draw_model(const char *path, bendfit_context *context, const bendfit_model *model,
                const bendfit_data *data);
