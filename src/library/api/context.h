/* The context, and the checks and set-up that the exported functions share. */
#pragma once

#include "model/model.h"
#include "options/options.h"

struct bendfit_context {
    bf_error error;
    const struct bf_kernels *kernels;
    double *scratch;
    int64_t scratch_size;
    bf_options options;
    bendfit_progress_callback *callback;
    void *user;
    bf_processes processes;
    bf_pool own, scratch_pool, text_pool, category_pool, option_pools[BF_OPTION_COUNT];
    bf_pool explanation_pool; /* a call points this at its own error */
};

/* Begins a call. With a null context there is nowhere to put a message. */
static inline bool bf_begin(bendfit_context *context)
{
    if (context)
        bf_error_clear(&context->error);
    return context != NULL;
}

static inline bendfit_status bf_status(const bendfit_context *context)
{
    return context ? context->error.status : BENDFIT_ERROR_ARGUMENT;
}

static inline bool bf_require(bendfit_context *context, const void *pointer, const char *name)
{
    if (!pointer)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "%s is null", name);
    return pointer != NULL;
}

/* Begins a call that reads a model. */
static inline bool bf_begin_using(bendfit_context *context, const bendfit_model *model)
{
    return bf_begin(context) && bf_require(context, model, "the model");
}

/* Begins a call that makes a model. */
static inline bool bf_begin_making(bendfit_context *context, bendfit_model **model)
{
    if (model)
        *model = NULL;
    return bf_begin(context) && bf_require(context, model, "the place for the model");
}

bool bf_require_family(bendfit_context *context, const bendfit_model *model,
                       const bf_family *family);

/* A size of -1 is any. */
bool bf_check_matrix(bendfit_context *context, const char *name, const bendfit_matrix *matrix,
                     int64_t rows, int64_t columns);
bool bf_check_buffer(bendfit_context *context, const char *name, const bendfit_buffer *buffer,
                     int64_t rows, int64_t columns);

/* Against the model's columns, unless it is null. A process among others may have no rows. */
bool bf_check_data(bendfit_context *context, const bendfit_data *data, const bendfit_model *model,
                   bool may_be_empty);

typedef enum bf_scope { BF_THIS_PROCESS, BF_ALL_PROCESSES } bf_scope;

/* What a call's job points to. */
typedef struct bf_call {
    bf_crew crew;
    bf_job job;
    bf_watch watch;
    bf_processes processes;
    bf_error error; /* a progress callback may use the context, and so clear its error */
} bf_call;

/* The first returns how many threads this many multiply-adds are worth. */
int bf_open_call(bf_call *call, const bendfit_context *context, bf_scope scope, double work);
void bf_close_call(bf_call *call, bendfit_context *context);

/* Runs a statement that uses `job`, with a crew and with OpenBLAS held to one thread. After an
 * earlier error it only tells the other processes. */
#define BF_RUN(context, scope, work, statement)                                    \
    do {                                                                           \
        bf_call call;                                                              \
        const bf_job *job = &call.job;                                             \
        int threads = bf_open_call(&call, context, scope, work);                   \
        _Pragma("omp parallel num_threads(threads)") if (bf_crew_join(&call.crew)) \
        {                                                                          \
            if (bf_ok(job->error))                                                 \
                statement;                                                         \
            bf_crew_dismiss(&call.crew);                                           \
        }                                                                          \
        bf_close_call(&call, context);                                             \
    } while (0)
