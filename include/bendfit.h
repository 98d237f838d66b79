/* bendfit: small neural networks, linear models and kernel models for numeric data.
 *
 * A context holds options, scratch memory and the last error; use one per thread. A model is
 * never written by a function that takes it as const, so threads may share it. Functions return
 * BENDFIT_OK or an error whose text is at bendfit_error(). Inputs are borrowed and never changed.
 * Rows and columns count from 0 in arguments and from 1 in messages. */
#ifndef BENDFIT_H
#define BENDFIT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

typedef struct bendfit_context bendfit_context;
typedef struct bendfit_model bendfit_model;

typedef enum bendfit_status {
    BENDFIT_OK = 0,
    BENDFIT_ERROR_ARGUMENT = 1,  /* a null pointer, a wrong size or stride, an unsuitable model */
    BENDFIT_ERROR_OPTION = 2,    /* an unknown name, a bad value, an option the fit cannot use */
    BENDFIT_ERROR_DATA = 3,      /* NaN, infinity, too few rows, a bound out of reach */
    BENDFIT_ERROR_MEMORY = 4,    /* no memory, or a size past a limit */
    BENDFIT_ERROR_DIVERGED = 5,  /* training blew up */
    BENDFIT_ERROR_FILE = 6,      /* the system refused a read or a write */
    BENDFIT_ERROR_FORMAT = 7,    /* a damaged model, or one from a later release */
    BENDFIT_ERROR_NUMERICAL = 8, /* a factorisation failed */
    BENDFIT_ERROR_PROCESSES = 9  /* the sum over processes failed */
} bendfit_status;

/* ---- Matrices ---- */

/* Element (i, j) is data[i * row_stride + j * column_stride]. */
typedef struct bendfit_matrix {
    const double *data;
    int64_t rows, columns, row_stride, column_stride;
} bendfit_matrix;

/* The same, for results. */
typedef struct bendfit_buffer {
    double *data;
    int64_t rows, columns, row_stride, column_stride;
} bendfit_buffer;

/* A C array, row after row. */
static inline bendfit_matrix bendfit_rows(const double *data, int64_t rows, int64_t columns)
{
    bendfit_matrix matrix = {data, rows, columns, columns, 1};
    return matrix;
}

/* A Fortran array, column after column. */
static inline bendfit_matrix bendfit_columns(const double *data, int64_t rows, int64_t columns)
{
    bendfit_matrix matrix = {data, rows, columns, 1, rows};
    return matrix;
}

/* A C array to be filled. */
static inline bendfit_buffer bendfit_into(double *data, int64_t rows, int64_t columns)
{
    bendfit_buffer buffer = {data, rows, columns, columns, 1};
    return buffer;
}

/* Inputs x and targets y, one row per case. The other members may be null. */
typedef struct bendfit_data {
    bendfit_matrix x, y;
    const double *weights;           /* one per row, none negative; 0 leaves the row out */
    const int64_t *groups;           /* one per row; a group is never split between folds */
    const char *const *input_names;  /* UTF-8; by default x1, x2, ... */
    const char *const *output_names; /* by default y, or y1, y2, ... */
    /* Under the loss "cross-entropy", y is one column of whole numbers. Each number that occurs is
     * a class or, with this list, which ends with null, the place of a class in it. */
    const char *const *class_names;
} bendfit_data;

/* ---- Contexts and options ---- */

const char *bendfit_version(void);

bendfit_context *bendfit_context_new(void); /* null if there is no memory */
void bendfit_context_free(bendfit_context *context);

/* Why the last call on this context failed; empty if it did not. */
const char *bendfit_error(const bendfit_context *context);

/* Options have the names and values of the command line's flags: ("hidden", "32x16").
 * A null value unsets the option. bendfit_get returns null for one that is not set. */
bendfit_status bendfit_set(bendfit_context *context, const char *name, const char *value);
bendfit_status bendfit_set_number(bendfit_context *context, const char *name, double value);
const char *bendfit_get(const bendfit_context *context, const char *name);

typedef struct bendfit_option {
    const char *name, *fallback, *help; /* fallback: what happens when it is not set */
    char values[96];                    /* "N", "sgd|adam|...", or "on|off" for a switch */
    char models[32]; /* the families that use it: "network|linear|kernel" for all */
} bendfit_option;

/* Describes the option with this index; returns 0 past the last one. */
int bendfit_option_at(int index, bendfit_option *option);

typedef struct bendfit_progress {
    const char *stage;
    double fraction, seconds;
    int64_t epochs, updates;
    double loss; /* in scaled units; NaN if this stage has none */
} bendfit_progress;

/* The callback runs on the calling thread, after each epoch and during long ones. A non-zero
 * result ends the fit, which returns its best model so far. */
typedef int bendfit_progress_callback(const bendfit_progress *progress, void *user);
void bendfit_on_progress(bendfit_context *context, bendfit_progress_callback *callback, void *user);

/* Makes this context one of `count` processes that fit one model, each on its own rows. `sum`
 * replaces each value by its sum over all of them and returns 0. bendfit_mpi.h wraps this. */
typedef int bendfit_sum_callback(double *values, int64_t count, void *user);
bendfit_status bendfit_set_processes(bendfit_context *context, int rank, int count,
                                     bendfit_sum_callback *sum, void *user);

typedef struct bendfit_platform {
    const char *instructions, *blas, *blas_kernel;
    const char *warning; /* null unless this OpenBLAS is known to be slow or wrong */
    int threads;
} bendfit_platform;

bendfit_platform bendfit_get_platform(const bendfit_context *context);

/* ---- Fitting ---- */

/* Both make one scaled copy of the data, and set *model to a new model or to null.
 * bendfit_fit_from continues from a network, with its scaling, options and checkpoint. */
bendfit_status bendfit_fit(bendfit_context *context, const bendfit_data *data,
                           bendfit_model **model);
bendfit_status bendfit_fit_from(bendfit_context *context, const bendfit_data *data,
                                const bendfit_model *start, bendfit_model **model);

/* A category is a run of 0-or-1 inputs, one for each of its values but the first, which is all
 * zeros. An empty first value stands for a blank. Any other value is NaN in the whole run. */
typedef struct bendfit_category {
    const char *name;
    int64_t first, count; /* its first input, and the number of its values */
    const char *const *values;
} bendfit_category;

/* Copies the categories, in the order of their inputs, for the context's fits to record. */
bendfit_status bendfit_set_categories(bendfit_context *context, const bendfit_category *categories,
                                      int64_t count);

/* Known derivatives of the targets: a row for each row of the data, in bendfit_jacobian's order.
 * NaN stands for one that is not known. The names, for messages, may be null. */
typedef struct bendfit_derivatives {
    bendfit_matrix values;
    const char *const *names;
} bendfit_derivatives;

/* Either of those fits, to the derivatives as well. They and `start` may be null. */
bendfit_status bendfit_fit_with_derivatives(bendfit_context *context, const bendfit_data *data,
                                            const bendfit_derivatives *derivatives,
                                            const bendfit_model *start, bendfit_model **model);

/* A network without scaling, by the options "hidden", "activation" and "loss". Null parameters
 * stand for zeros. Classes are named 0, 1, ... */
bendfit_status bendfit_model_new(bendfit_context *context, int64_t inputs, int64_t outputs,
                                 const double *parameters, bendfit_model **model);
void bendfit_model_free(bendfit_model *model);

/* The flat vector, in scaled units: layer by layer, inputs x units, then the biases. Setting it
 * drops what the model knew of its fit. */
bendfit_status bendfit_get_parameters(bendfit_context *context, const bendfit_model *model,
                                      double *parameters, int64_t count);
bendfit_status bendfit_set_parameters(bendfit_context *context, bendfit_model *model,
                                      const double *parameters, int64_t count);

/* A network's objective, with the option "l2", at these parameters (null: the model's own).
 * `gradient` may be null. Each call makes a scaled copy of the data. */
bendfit_status bendfit_loss(bendfit_context *context, const bendfit_model *model,
                            const bendfit_data *data, const double *parameters, double *loss,
                            double *gradient);

/* ---- Using a model, in the user's units ---- */

/* A NaN among the inputs is an error, unless the context's option "incomplete" is "fill" and the
 * model has fills. Then it is a blank: its derivatives are 0, and its row's interval is wider. */

bendfit_status bendfit_predict(bendfit_context *context, const bendfit_model *model,
                               bendfit_matrix x, bendfit_buffer y);

/* Predictions and derivatives: column k * inputs + j of `jacobian` is dy_k / dx_j. */
bendfit_status bendfit_jacobian(bendfit_context *context, const bendfit_model *model,
                                bendfit_matrix x, bendfit_buffer y, bendfit_buffer jacobian);

/* One row, for inner loops. `jacobian` (outputs x inputs) and `outside` (set to whether x leaves
 * the training range) may be null. It works in the context's scratch memory, which grows once if
 * a model needs more than 256 kB; otherwise it never allocates. */
bendfit_status bendfit_predict_row(bendfit_context *context, const bendfit_model *model,
                                   const double *x, double *y, double *jacobian, int *outside);

/* For callers of those functions that take no sizes: whether the model has these. */
bendfit_status bendfit_check_sizes(bendfit_context *context, const bendfit_model *model,
                                   int64_t inputs, int64_t outputs);

/* Second derivatives at one row, outputs x inputs x inputs. Networks with kinks have none. */
bendfit_status bendfit_hessian(bendfit_context *context, const bendfit_model *model,
                               const double *x, double *hessian);

/* Predictions with bounds that hold a new target with probability `level`. */
bendfit_status bendfit_interval(bendfit_context *context, const bendfit_model *model,
                                bendfit_matrix x, double level, bendfit_buffer y,
                                bendfit_buffer lower, bendfit_buffer upper);

/* How many rows of x leave the training range. */
bendfit_status bendfit_count_outside(bendfit_context *context, const bendfit_model *model,
                                     bendfit_matrix x, int64_t *count);

typedef struct bendfit_errors {
    double mse, rmse, mae, r2, worst_absolute, worst_relative;
} bendfit_errors;

/* Errors over all targets and, unless `each` is null, for each one. */
bendfit_status bendfit_evaluate(bendfit_context *context, const bendfit_model *model,
                                const bendfit_data *data, bendfit_errors *overall,
                                bendfit_errors *each);

/* Weighted means. `auc`, the area under the ROC curve, is NaN unless the model has two classes
 * and the rows have both. */
typedef struct bendfit_class_errors {
    double log_loss, accuracy, auc;
} bendfit_class_errors;

/* What a model of classes has in place of bendfit_evaluate. Classes are matched by name. Without
 * class_names, y holds the model's names if they are all whole numbers, and else their places. */
bendfit_status bendfit_evaluate_classes(bendfit_context *context, const bendfit_model *model,
                                        const bendfit_data *data, bendfit_class_errors *errors);

/* ---- Looking inside a model. Pointers live as long as the model is unchanged. ---- */

#define BENDFIT_MAX_LAYERS 16
#define BENDFIT_MAX_CLASSES 256

typedef struct bendfit_shape {
    const char *family; /* "network", "committee", "linear" or "kernel"; null for a null model */
    int64_t inputs, outputs, parameters;
    const char *activation; /* networks */
    int64_t layers, hidden[BENDFIT_MAX_LAYERS];
    const char *basis;     /* linear models: "poly", "fourier" or "gauss" */
    int64_t order;         /* the basis' degree or count */
    int64_t intercept;     /* whether term 0 is the constant */
    int64_t terms;         /* basis functions, or a kernel model's centres */
    double bandwidth;      /* kernel models, in scaled units */
    const double *centres; /* scaled; input j of centre i is centres[j * centre_stride + i] */
    int64_t centre_stride;
    const double *warps; /* null, or 4 numbers for each input: see docs/model-file.md */
    int64_t components;  /* if not 0, a kernel model mixes its outputs from so many sums */
    int64_t knots,
        bent; /* of a network with bends: ramps in a curve, and inputs that have curves */
    const int64_t *bent_inputs; /* these three are as in docs/model-file.md */
    const double *ramps, *clips;
} bendfit_shape;

bendfit_shape bendfit_model_shape(const bendfit_model *model);

/* In scaled units, a model is the sum of its members, each times its share. A committee has
 * several, none of them a committee; any other model has one, itself. Null past the last. */
const bendfit_model *bendfit_model_member(const bendfit_model *model, int64_t index, double *share);

/* value = shift + scale * scaled value, or the exponential of that for a logarithmic column.
 * A scale of 0 marks a column that was constant. */
typedef struct bendfit_column {
    const char *name;
    int logarithm;
    double shift, scale, low, high; /* low, high: the training range */
    double floor; /* if the fit chose the logarithm itself, smaller values count as this; else 0 */
    const bendfit_category *category; /* the one whose value this input stands for, or null */
} bendfit_column;

/* Inputs first, then targets; null past the last. */
const bendfit_column *bendfit_model_column(const bendfit_model *model, int64_t index);

/* Sets *count to their number. */
const bendfit_category *bendfit_model_categories(const bendfit_model *model, int64_t *count);

/* A marker is 1 where an input is blank, and else 0. The model makes the markers itself. Only its
 * weights, terms and centres show them, as further inputs after the user's. */
typedef struct bendfit_blanks {
    const double *fills; /* what stands in for each input; null if the model fills no blanks */
    int64_t markers;
    const int64_t *marked;         /* for each marker, its input */
    const bendfit_column *columns; /* and its own name and scaling */
} bendfit_blanks;

bendfit_blanks bendfit_model_blanks(const bendfit_model *model);

/* For a model of classes, the name of the column that held them; else null. Such a model has an
 * output for each class, which bears its name and is its probability. Layers, coefficients and
 * the sum of members give logits. */
const char *bendfit_model_classified(const bendfit_model *model);

/* The name of the class at this place among the outputs; null if there is none. */
const char *bendfit_model_class(const bendfit_model *model, int64_t place);

/* A network layer's (inputs + 1) x units weights, biases last, with the scaling folded in.
 * Layer shape.layers is the output layer. Logarithms stay outside. */
bendfit_status bendfit_get_layer(bendfit_context *context, const bendfit_model *model,
                                 int64_t layer, bendfit_buffer weights);

/* A linear model's terms x outputs coefficients; polynomials as plain powers of the inputs. */
bendfit_status bendfit_get_coefficients(bendfit_context *context, const bendfit_model *model,
                                        bendfit_buffer coefficients);

/* Which of an input's basis functions is a factor of a linear model's term: 0 for none, else the
 * power, the bump's number, or 2j - 1 and 2j for the j-th sine and cosine. */
int64_t bendfit_model_factor(const bendfit_model *model, int64_t term, int64_t input);

/* A named number or, if `text` is not null, a named text. */
typedef struct bendfit_fact {
    const char *name, *text;
    double number;
} bendfit_fact;

typedef enum bendfit_list {
    BENDFIT_REPORT = 0,  /* what the fit did: "solver", "epochs", "train_mse", "stop", ... */
    BENDFIT_OPTIONS = 1, /* the options that were set for it */
    BENDFIT_TRIALS = 2,  /* the held-out MSE of each candidate that the automatic choice tried */
    BENDFIT_FINDINGS = 3 /* what bendfit_diagnose found */
} bendfit_list;

/* Null past the end of the list. */
const bendfit_fact *bendfit_model_fact(const bendfit_model *model, bendfit_list list, int index);

/* One entry of the report; NaN or null if there is none. */
double bendfit_report_number(const bendfit_model *model, const char *name);
const char *bendfit_report_text(const bendfit_model *model, const char *name);

/* For each target, on the held-out rows and in the user's units: the model's mean square error, the
 * linear model's (or NaN), and the target's variance. No rows if none were held out. */
bendfit_matrix bendfit_target_errors(const bendfit_model *model);

/* The cells that the fit found far from all others: row, column and value. The automatic choice
 * sets their rows aside. A saved model keeps only their number, "wild_cells". */
bendfit_matrix bendfit_wild_cells(const bendfit_model *model);

/* At most 1,024 rows of epoch, training loss and validation loss (or NaN), in scaled units. */
bendfit_matrix bendfit_model_history(const bendfit_model *model);

/* JSON text that the model carries for its caller; null if there is none. */
const char *bendfit_get_metadata(const bendfit_model *model);
bendfit_status bendfit_set_metadata(bendfit_context *context, bendfit_model *model,
                                    const char *json);

/* ---- Saving. A file is replaced whole or not at all. ---- */

bendfit_status bendfit_save(bendfit_context *context, const bendfit_model *model, const char *path);
bendfit_status bendfit_load(bendfit_context *context, const char *path, bendfit_model **model);

/* *text ends with a zero byte and lives until the context's next such call. */
bendfit_status bendfit_save_text(bendfit_context *context, const bendfit_model *model,
                                 const char **text);
bendfit_status bendfit_load_text(bendfit_context *context, const char *text, size_t length,
                                 bendfit_model **model);

/* ---- Studies ---- */

/* With classes, the errors are log losses. */
typedef struct bendfit_score {
    double train_mse, held_out_mse, standard_error; /* the last is that of held_out_mse */
    double parameters, updates, seconds;            /* means over the folds */
} bendfit_score;

/* Fits with the context's options on a copy of all but one fold, for each fold in turn. The folds
 * depend only on the data and on the options "seed" and "split". The time limit is for the whole
 * call; if that or a cancel cuts it short, the errors are NaN. */
bendfit_status bendfit_cross_validate(bendfit_context *context, const bendfit_data *data, int folds,
                                      bendfit_score *score);

/* The index of the score with the fewest parameters within one standard error of the best;
 * -1 if no score has an error. */
int64_t bendfit_simplest(const bendfit_score *scores, int64_t count);

/* Examines a model on the data that it was fitted to, and records its BENDFIT_FINDINGS. */
bendfit_status bendfit_diagnose(bendfit_context *context, bendfit_model *model,
                                const bendfit_data *data);

/* How much an input matters, and the typical prediction at some of its values. */
typedef struct bendfit_effect {
    const char *name;
    int64_t input;                    /* its place; for a category, that of its first input */
    const bendfit_category *category; /* or null */
    double importance;                /* its share of what moves the predictions */
    double together; /* the part of that which depends on other inputs, and is not in the curve */
    int64_t points;
    const double *values; /* rising numbers, or places among the category's; NaN last for blanks */
    const double *shares; /* of the rows, by the point that they are nearest to */
    const double *predictions; /* points x outputs */
} bendfit_effect;

typedef struct bendfit_explanation {
    int64_t rows;                  /* how many were sampled */
    int64_t count;                 /* of the effects; a category has one */
    const bendfit_effect *effects; /* the most important first */
    const double *mean;            /* of each output's predictions; geometric for a logarithm */
} bendfit_explanation;

/* Explains a model on a sample of the rows, which the option "seed" chooses. Only x and the weights
 * are read. The result lives as long as the model, and until the context's next such call. */
bendfit_status bendfit_explain(bendfit_context *context, const bendfit_model *model,
                               const bendfit_data *data, bendfit_explanation *explanation);

/* A piecewise-linear curve near the line through the samples (one input, one target), as a network
 * of hard sigmoids. With segments = 0 it has the fewest segments within max_error, which may be 0;
 * otherwise the least maximum error with that many. */
bendfit_status bendfit_curve(bendfit_context *context, const bendfit_data *samples,
                             double max_error, int64_t segments, bendfit_model **model);

/* That curve with sigmoids in place of hard sigmoids, refined by training on the samples. */
bendfit_status bendfit_smooth(bendfit_context *context, const bendfit_data *samples,
                              const bendfit_model *curve, bendfit_model **model);

/* ---- For programs built on the library ---- */

/* What is written to `stream` replaces a file whole, or not at all. */
typedef struct bendfit_file {
    FILE *stream;
    char path[4096], temporary[4128]; /* a device or a pipe is written directly, and has none */
} bendfit_file;

bendfit_status bendfit_open_file(bendfit_context *context, const char *path, bendfit_file *file);

/* Puts the new file in place if `keep` is not 0 and no write has failed; else removes it. */
bendfit_status bendfit_close_file(bendfit_context *context, bendfit_file *file, int keep);

/* The index of the name that is fewest edits away from what was typed, where "_" stands for "-";
 * -1 if there are no names. */
int bendfit_nearest_name(const char *typed, const char *const *names, int count);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
