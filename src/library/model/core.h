/* The core of a model, which takes scaled inputs to scaled outputs, and what its family must do. */
#pragma once

#include "base/json.h"
#include "base/size.h"

typedef struct bf_family bf_family;

typedef struct bf_core {
    const bf_family *family;
    int64_t inputs, outputs, parameters;
    double *theta; /* the parameters, in the family's own layout of `size` entries */
    int64_t size;
    int64_t tile_rows; /* the most that one query should have */
    bool needs_guard;  /* even one row's BLAS calls need bf_blas_enter */
    void *data;        /* the family's own */
} bf_core;

/* Scaled rows, each followed by a 1, to be taken through a core. */
typedef struct bf_query {
    const bf_core *core;
    const struct bf_kernels *kernels;
    const double *x;
    int64_t pitch, rows;
    const void *prepared; /* needed for the Jacobian of several rows */
    double *scratch;
    double *y;        /* rows x outputs */
    double *jacobian; /* null, or rows x outputs x inputs */
} bf_query;

/* Lists of families end with null. */
struct bf_family {
    const char *name;
    int64_t (*scratch)(const bf_core *core, int64_t rows);      /* doubles */
    const void *(*prepare)(const bf_core *core, bf_pool *pool); /* may be null */
    void (*evaluate)(const bf_query *query);
    /* Adds one row's outputs x inputs x inputs second derivatives to `hessian`. */
    bool (*hessian)(bf_error *error, const bf_query *query, double *hessian);
    /* To and from the public flat vector; null if theta is that. */
    void (*get)(const bf_core *core, double *flat);
    void (*set)(bf_core *core, const double *flat);
    /* Gives a core that has only its inputs and outputs the shape of another; null in a committee.
     */
    bool (*shape_like)(bf_pool *pool, const bf_core *other, bf_core *core);
    void (*describe)(const bf_core *core, bendfit_shape *shape); /* may be null */
    /* All but the parameters. Decoding starts from a core that has only its inputs and outputs. */
    json_t *(*encode)(const bf_core *core);
    bool (*decode)(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core);
};

void bf_get_parameters(const bf_core *core, double *flat);
void bf_set_parameters(bf_core *core, const double *flat);

/* A vector in the layout of the core's theta, to and from the file. */
json_t *bf_encode_parameters(bf_core core, double *theta);
bool bf_decode_parameters(bf_error *error, bf_core core, const json_t *array, const char *key,
                          double *theta);

/* For families whose theta is terms x outputs, with `width` numbers of their own for each term. */
bool bf_core_of_terms(bf_pool *pool, bf_core *core, const bf_family *family, int64_t terms,
                      int64_t width);

bool bf_decode_core(bf_pool *pool, const bf_family *const *families, const char *name,
                    json_t *shape, bf_core *core);

/* Of any core but a committee. */
bool bf_copy_core(bf_pool *pool, const bf_core *core, bf_core *copy);

/* A copy with more outputs, of which `places` lists the core's own. The rest are 0. */
bool bf_widen_core(bf_pool *pool, const bf_core *core, const int64_t *places, int64_t outputs,
                   bf_core *wide);

/* A copy with more outputs, which are its own times `mixing`. */
bool bf_mix_core(bf_pool *pool, const bf_core *core, const double *mixing, int64_t outputs,
                 bf_core *wide);
