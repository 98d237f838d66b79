/* A model: its columns and their scaling, one family's parameters, and a record of its fit. */
#pragma once

#include "engine/network.h"
#include "model/basis.h"
#include "model/scaling.h"
#include "optim/solver.h"

enum { BF_LISTS = BENDFIT_FINDINGS + 1, BF_MAX_FACTS = 48, BF_HISTORY_ROWS = 1024 };

typedef struct bf_facts {
    int count;
    bendfit_fact items[BF_MAX_FACTS];
} bf_facts;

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

/* Gaussian bumps. Input j of centre i is values[j * pitch + i]. */
typedef struct bf_centres {
    double bandwidth;
    int64_t pitch;
    double *values;
} bf_centres;

/* Writes `pitch` values: each bump's height at u. */
void bf_bumps(const struct bf_kernels *kernels, const bf_centres *centres, int64_t inputs,
              const double *u, double *out);

/* Scaled rows, each followed by a 1, to be taken through a model. */
typedef struct bf_query {
    const bendfit_model *model;
    const struct bf_kernels *kernels;
    const double *x;
    int64_t pitch, rows;
    const double *prepared; /* needed for the Jacobian of several rows */
    double *scratch;
    double *y;        /* rows x outputs */
    double *jacobian; /* null, or rows x outputs x inputs */
} bf_query;

typedef struct bf_family {
    const char *name;
    int64_t (*tile_rows)(const bendfit_model *model);
    int64_t (*scratch)(const bendfit_model *model, int64_t rows);        /* doubles */
    const double *(*prepare)(const bendfit_model *model, bf_pool *pool); /* may be null */
    void (*evaluate)(const bf_query *query);
    /* Adds one row's outputs x inputs x inputs second derivatives to `hessian`. */
    bool (*hessian)(bf_error *error, const bf_query *query, double *hessian);
} bf_family;

extern const bf_family bf_network_family, bf_linear_family, bf_kernel_family;

struct bendfit_model {
    bf_pool pool; /* a call that adds to the model first points this at its own error */
    const bf_family *family;
    int64_t inputs, outputs;
    bendfit_column *columns;
    /* The inputs' scaling again, in the form that prediction wants; see bf_model_seal. */
    double *shifts, *factors;
    bool logarithms;

    double *theta; /* padded for a network; otherwise terms x outputs */
    int64_t size, parameters, terms;
    bf_network network;
    bf_basis basis;
    double *coefficients; /* of a linear model, like theta but in the user's units */
    bf_centres centres;

    bf_facts facts[BF_LISTS];
    bf_history history;
    bf_checkpoint checkpoint;
    double *scores; /* outputs x score_count held-out absolute errors, ascending and scaled */
    int64_t score_count;
    char *metadata;
};

/* Null past the last. */
const bf_family *bf_family_at(int index);

/* A model with unscaled, named columns and no family yet. Either list of names may be null. */
bendfit_model *bf_model_new(bf_error *error, int64_t inputs, int64_t outputs,
                            const char *const *input_names, const char *const *output_names);
void bf_model_free(bendfit_model *model);

/* Each gives the model a family, with parameters of 0. */
bool bf_model_as_network(bendfit_model *model, const bf_widths *hidden, int activation);
bool bf_model_as_linear(bendfit_model *model, bf_basis_choice choice);
bool bf_model_as_kernel(bendfit_model *model, int64_t centres, double bandwidth);

/* To be called once the columns' scaling is set. */
void bf_model_seal(bendfit_model *model);

/* Between a vector laid out like theta and the public one. */
void bf_model_pack(const bendfit_model *model, const double *theta, double *flat);
void bf_model_unpack(const bendfit_model *model, const double *flat, double *theta);

/* Both replace a fact of the same name. A number that is not finite is not recorded. */
void bf_note_number(bendfit_model *model, bendfit_list list, const char *name, double number);
__attribute__((format(printf, 4, 5))) void bf_note_text(bendfit_model *model, bendfit_list list,
                                                        const char *name, const char *format, ...);
const bendfit_fact *bf_find_fact(const bendfit_model *model, bendfit_list list, const char *name);
