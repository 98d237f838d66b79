/* The option table, and the values that the user has set. */
#pragma once

#include "engine/loss.h"
#include "engine/network.h"
#include "model/basis.h"
#include "model/categories.h"
#include "optim/solver.h"

/* What an option can apply to. Every solver has BF_NETWORK, and some the next two as well. */
enum {
    BF_LINEAR = 1,
    BF_KERNEL = 2,
    BF_NETWORK = 4,
    BF_STOCHASTIC = 8,
    BF_MOMENTUM = 16,
    BF_ANY_SOLVER = BF_NETWORK | BF_STOCHASTIC | BF_MOMENTUM,
    BF_ANY = BF_NETWORK | BF_LINEAR | BF_KERNEL,
};

/* id, name, type and range, what it applies to, default, help. */
// clang-format off
#define BF_OPTIONS(X) \
X(MODEL, "model", CHOICE(family_name), BF_ANY, "chosen", "the family of the model") \
X(LOSS, "loss", CHOICE(loss_name), BF_ANY, "squared; cross-entropy for a text target", "what training makes small; cross-entropy takes the target for classes") \
X(HIDDEN, "hidden", WIDTHS, BF_NETWORK, "chosen; 50 for a named solver", "hidden units, such as 50, or 32x16 for two layers") \
X(ACTIVATION, "activation", CHOICE(bf_activation_name), BF_NETWORK, "chosen by auto; else tanh", "the hidden units' function") \
X(BENDS, "bends", INTEGER(0, BF_MOST_KNOTS), BF_NETWORK, "chosen by auto; else 0", "knots in each input's learnt curves; 0 for none") \
X(BASIS, "basis", BASIS, BF_LINEAR, "poly:1", "a linear model's basis functions") \
X(INTERCEPT, "intercept", SWITCH, BF_LINEAR, "on", "a linear model's constant term") \
X(BANDWIDTH, "bandwidth", NUMBER(1e-150, 1e150), BF_KERNEL, "tuned for each input", "the deviation of a kernel model's bumps, in scaled units") \
X(SCALE, "scale", CHOICE(scale_name), BF_ANY, "standard", "how inputs and targets are scaled") \
X(LOG, "log", COLUMNS, BF_ANY, "none", "inputs and targets to take the logarithm of, with commas between") \
X(INCOMPLETE, "incomplete", CHOICE(incomplete_name), BF_ANY, "fill for auto, else drop; in C, error", "what becomes of rows with missing inputs") \
X(L2, "l2", NUMBER(0, 1e150), BF_ANY, "chosen by auto, lm and kernel models; else 0", "the penalty on the squared weights") \
X(SOLVER, "solver", CHOICE(solver_name), BF_NETWORK, "auto", "how a network is trained") \
X(PRECISION, "precision", CHOICE(precision_name), BF_NETWORK, "chosen by auto; else double", "training's arithmetic; the model is always double") \
X(LEARNING_RATE, "learning-rate", NUMBER(1e-300, 1e300), BF_STOCHASTIC, "chosen", "the size of a step of sgd or adam") \
X(SCHEDULE, "schedule", CHOICE(schedule_name), BF_STOCHASTIC, "constant for a named solver", "the rate stays, or falls linearly to 0") \
X(MOMENTUM, "momentum", NUMBER(0, 0.999999), BF_MOMENTUM, "0", "the part of sgd's last step that carries over") \
X(BATCH_SIZE, "batch-size", BATCH, BF_STOCHASTIC, "chosen", "rows in one update") \
X(EPOCHS, "epochs", INTEGER(0, 1e12), BF_NETWORK, "chosen", "passes over the rows; for lbfgs and lm, the most steps") \
X(SHUFFLE, "shuffle", SWITCH, BF_STOCHASTIC, "on", "a new order of the rows in each epoch") \
X(START, "start", CHOICE(start_name), BF_NETWORK, "small for sgd, else rows", "where the units begin") \
X(STEEPNESS, "steepness", NUMBER(1e-150, 1e150), BF_NETWORK, "chosen", "the length of each unit's starting weights") \
X(VALIDATION, "validation", NUMBER(0, 0.95), BF_ANY, "chosen by auto; else 0", "the fraction of rows held out; the best weights on them are returned") \
X(SPLIT, "split", CHOICE(split_name), BF_ANY, "random", "which rows are held out") \
X(PATIENCE, "patience", INTEGER(1, 1e12), BF_NETWORK, "none", "stop after this many epochs without a better validation error") \
X(MEMBERS, "members", INTEGER(1, 4096), BF_NETWORK, "chosen by auto; else 1", "networks in a committee, whose mean is the model") \
X(EFFORT, "effort", NUMBER(0.01, 1000), BF_NETWORK, "1", "multiplies the work that the automatic choice may spend") \
X(MAX_ERROR, "max-error", BOUND, BF_NETWORK, "none", "find the smallest network whose worst error is within this") \
X(TIME_LIMIT, "time-limit", NUMBER(1e-9, 1e12), BF_ANY, "none", "seconds, after which the best model so far is returned") \
X(SEED, "seed", INTEGER(0, 9e15), BF_ANY, "1", "the source of all randomness") \
X(THREADS, "threads", INTEGER(1, 4096), BF_ANY, "all", "the most threads to use; the result does not depend on it") \
X(INSTRUCTIONS, "instructions", CHOICE(bf_instructions_name), BF_ANY, "the best there is", "the instruction set of bendfit's own kernels")
// clang-format on

#define BF_OPTION_ID(id, ...) BF_OPT_##id,
typedef enum bf_option_id { BF_OPTIONS(BF_OPTION_ID) BF_OPTION_COUNT } bf_option_id;

/* Choices, in the order of their names. */
typedef enum bf_start_kind {
    BF_START_SMALL,
    BF_START_ROWS,
    BF_START_SOLVED,
    BF_START_EVEN
} bf_start_kind;
typedef enum bf_model_kind { BF_MODEL_NETWORK, BF_MODEL_LINEAR, BF_MODEL_KERNEL } bf_model_kind;
typedef enum bf_incomplete_kind { BF_FILL, BF_DROP, BF_REFUSE } bf_incomplete_kind;
enum { BF_SCHEDULE_LINEAR = 1, BF_SPLIT_LATEST = 1, BF_PRECISION_SINGLE = 1 };

/* Copies borrow the texts. */
typedef struct bf_options {
    const char *texts[BF_OPTION_COUNT]; /* null if not set */
    double numbers[BF_OPTION_COUNT];    /* a choice's index; 0 for a full batch */
    bf_widths hidden;
    bf_basis_choice basis;
    bf_categories categories;
    bool relative; /* max-error was given in per cent; its number is then a fraction */
} bf_options;

static inline bool bf_is_set(const bf_options *options, bf_option_id id)
{
    return options->texts[id] != NULL;
}

static inline double bf_number(const bf_options *options, bf_option_id id, double fallback)
{
    return bf_is_set(options, id) ? options->numbers[id] : fallback;
}

static inline int64_t bf_integer(const bf_options *options, bf_option_id id, int64_t fallback)
{
    return bf_is_set(options, id) ? (int64_t)options->numbers[id] : fallback;
}

static inline uint64_t bf_seed(const bf_options *options)
{
    return (uint64_t)bf_integer(options, BF_OPT_SEED, 1);
}

static inline bf_incomplete_kind bf_incomplete(const bf_options *options)
{
    return (bf_incomplete_kind)bf_integer(options, BF_OPT_INCOMPLETE, BF_REFUSE);
}

const char *bf_option_name(bf_option_id id);
void bf_describe_option(bf_option_id id, bendfit_option *out);

/* The error for an unknown name suggests the nearest one. Underscores stand for hyphens. */
bool bf_find_option(bf_error *error, const char *name, bf_option_id *id);

/* Borrows the text; null unsets. On an error the option stays as it was. */
bool bf_set_option(bf_error *error, bf_options *options, bf_option_id id, const char *text);

static inline bf_model_kind bf_named_model(const bf_options *options)
{
    return (bf_model_kind)bf_integer(options, BF_OPT_MODEL, BF_MODEL_NETWORK);
}

static inline const bf_loss *bf_chosen_loss(const bf_options *options)
{
    return bf_named_loss((int)bf_integer(options, BF_OPT_LOSS, 0));
}

/* Null for "auto". */
const bf_solver *bf_named_solver(const bf_options *options);

static inline bool bf_is_automatic(const bf_options *options)
{
    return bf_named_model(options) == BF_MODEL_NETWORK && !bf_named_solver(options);
}

/* Whether an option has no use but in the automatic choice. */
static inline bool bf_steers_choice(bf_option_id id)
{
    return id == BF_OPT_EFFORT || id == BF_OPT_MAX_ERROR;
}

/* The bits above that the named model and solver have. */
int bf_method(const bf_options *options);

bool bf_option_applies(bf_option_id id, int method);

/* Whether this solver can use every option that is set. */
bool bf_options_allow(const bf_options *options, const bf_solver *solver);

/* Refuses an option that the method cannot use. */
bool bf_check_options(bf_error *error, const bf_options *options);

/* Marks the columns that the option "log" names. */
bool bf_mark_logarithms(bf_error *error, const bf_options *options, bendfit_column *columns,
                        int64_t count);
