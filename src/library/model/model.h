/* A model: columns, core and link, and a record of its fit. */
#pragma once

#include "model/columns.h"
#include "model/core.h"
#include "model/link.h"
#include "model/report.h"
#include "optim/solver.h"

enum { BF_LISTS = BENDFIT_FINDINGS + 1, BF_HISTORY_ROWS = 1024 };

/* Rows of epoch, training loss and validation loss. */
typedef struct bf_history {
    int64_t rows;
    double *values;
} bf_history;

/* Where training stopped. There is none if `solver` is null. */
typedef struct bf_checkpoint {
    const bf_solver *solver;
    bf_solver_state state;
    int64_t epochs, updates;
    int64_t position; /* rows done of the epoch in progress */
    int64_t stale;    /* epochs since the validation loss last fell */
} bf_checkpoint;

/* See doubt.h. There is none if `factor` is null. */
typedef struct bf_doubt {
    bf_core kernel;
    double ridge, *factor;
} bf_doubt;

/* What the intervals of some targets rest on; see interval.h. */
typedef struct bf_band {
    int64_t count, *targets;
    double *scales; /* for each of those */
    int64_t score_count;
    double *scores; /* ascending */
    bf_core spread; /* there is none if it has no family */
    bf_doubt doubt;
} bf_band;

struct bendfit_model {
    bf_pool pool;            /* a call that adds to the model first points this at its own error */
    int64_t inputs, outputs; /* of the core, so the markers count */
    bf_columns columns;
    bf_core core;
    bf_link link; /* its targets follow the inputs' columns in one array */

    bf_report report;
    bf_facts facts[BF_LISTS];
    bf_history history;
    bf_checkpoint checkpoint;
    bf_band *bands; /* each target is in one, unless there are none */
    int64_t band_count;
    double *target_errors; /* as bendfit.h describes these two */
    bendfit_matrix wild_cells;
    char *metadata;
    bendfit_model *members; /* of a committee, each with this model's columns and link */
};

/* A model with unscaled, named columns and no family yet. Either list of names may be null. */
bendfit_model *bf_model_new(bf_error *error, int64_t inputs, int64_t outputs,
                            const char *const *input_names, const char *const *output_names);

/* A model with no family yet, which borrows another's columns and link. */
bendfit_model *bf_model_like(bf_error *error, const bendfit_model *other);

/* Makes a model ready for its user and returns it or, if there is an error, frees it. */
bendfit_model *bf_model_finish(bendfit_model *model);

/* If the model has coefficients, sets them from its parameters plus `correction`, which may be
 * null. */
void bf_find_coefficients(bf_error *error, const bendfit_model *model, const double *correction);

/* A network layer's weights and biases, with the scaling folded into the first and the last. */
void bf_read_layer(const bendfit_model *model, int layer, const bendfit_buffer *weights);
