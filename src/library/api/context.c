/* Contexts and their options. */
#include "api/context.h"

#include "base/text.h"
#include "linalg/blas.h"

enum { FIRST_SCRATCH = 32768 };

const char *bendfit_version(void)
{
    return BENDFIT_VERSION;
}

bendfit_context *bendfit_context_new(void)
{
    bf_error error = {0};
    bf_pool pool = {.error = &error};
    bendfit_context *context = bf_allocate(&pool, 1, sizeof *context);
    if (!context)
        return NULL;
    context->own = pool;
    context->kernels = bf_best_kernels();
    context->scratch_pool.error = context->text_pool.error = &context->error;
    context->scratch = bf_doubles(&context->scratch_pool, FIRST_SCRATCH);
    context->scratch_size = FIRST_SCRATCH;
    if (context->scratch)
        return context;
    bendfit_context_free(context);
    return NULL;
}

void bendfit_context_free(bendfit_context *context)
{
    if (!context)
        return;
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        bf_pool_free(&context->option_pools[id]);
    bf_pool_free(&context->explanation_pool);
    bf_pool_free(&context->scratch_pool);
    bf_pool_free(&context->text_pool);
    bf_pool_free(&context->category_pool);
    bf_pool own = context->own;
    bf_pool_free(&own);
}

const char *bendfit_error(const bendfit_context *context)
{
    return context ? context->error.text : "the context is null";
}

bendfit_status bendfit_set(bendfit_context *context, const char *name, const char *value)
{
    bf_option_id id = BF_OPT_MODEL;
    if (!bf_begin(context) || !bf_require(context, name, "the option's name") ||
        !bf_find_option(&context->error, name, &id))
        return bf_status(context);
    bf_local_pool pool = {.error = &context->error};
    const char *copy = value ? bf_copy_text(&pool, value) : NULL;
    if (bf_ok(&context->error) && bf_set_option(&context->error, &context->options, id, copy)) {
        bf_pool old = context->option_pools[id];
        context->option_pools[id] = pool;
        pool = old;
    }
    int64_t forced = bf_integer(&context->options, BF_OPT_INSTRUCTIONS, -1);
    context->kernels = forced < 0 ? bf_best_kernels() : bf_kernels_for((int)forced);
    return bf_status(context);
}

bendfit_status bendfit_set_number(bendfit_context *context, const char *name, double value)
{
    char text[32];
    double back = 0;
    bf_format(text, sizeof text, "%.15g", value);
    if (!bf_parse_number(text, &back) || back != value)
        bf_format(text, sizeof text, "%.17g", value);
    return bendfit_set(context, name, text);
}

const char *bendfit_get(const bendfit_context *context, const char *name)
{
    bf_error error = {0};
    bf_option_id id = BF_OPT_MODEL;
    return context && name && bf_find_option(&error, name, &id) ? context->options.texts[id] : NULL;
}

int bendfit_option_at(int index, bendfit_option *option)
{
    if (index < 0 || index >= BF_OPTION_COUNT || !option)
        return 0;
    bf_describe_option((bf_option_id)index, option);
    return 1;
}

int bendfit_nearest_name(const char *typed, const char *const *names, int count)
{
    return typed && names ? bf_nearest_name(typed, names, count, &(int){0}) : -1;
}

void bendfit_on_progress(bendfit_context *context, bendfit_progress_callback *callback, void *user)
{
    if (context) {
        context->callback = callback;
        context->user = user;
    }
}

bendfit_status bendfit_set_processes(bendfit_context *context, int rank, int count,
                                     bendfit_sum_callback *sum, void *user)
{
    if (bf_begin(context) && sum && (rank < 0 || rank >= count))
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "there is no rank %d among %d", rank,
                count);
    else if (context)
        context->processes = (bf_processes){sum, user, rank, count, false};
    return bf_status(context);
}

static int threads_of(const bendfit_context *context)
{
    return (int)(context ? bf_integer(&context->options, BF_OPT_THREADS, bf_default_threads())
                         : bf_default_threads());
}

bendfit_platform bendfit_get_platform(const bendfit_context *context)
{
    bendfit_platform platform = {.instructions =
                                     (context ? context->kernels : bf_best_kernels())->name,
                                 .threads = threads_of(context)};
    bf_blas_describe(&platform);
    return platform;
}

int bf_open_call(bf_call *call, const bendfit_context *context, bf_scope scope, double work)
{
    /* Waking a thread takes about as long as this many multiply-adds. */
    const double worth_a_thread = 1e6;
    bool summing = scope == BF_ALL_PROCESSES && context->processes.sum;
    *call = (bf_call){.job = {.error = &call->error,
                              .crew = &call->crew,
                              .kernels = context->kernels,
                              .processes = summing ? &call->processes : NULL,
                              .watch = &call->watch,
                              .fill = bf_incomplete(&context->options) == BF_FILL},
                      .watch = {.callback = context->callback,
                                .user = context->user,
                                .started = bf_seconds(),
                                .time_limit = bf_number(&context->options, BF_OPT_TIME_LIMIT, 0),
                                .stage = "fitting"},
                      .processes = context->processes,
                      .error = context->error};
    int threads = (int)fmin(threads_of(context), 1 + work / worth_a_thread);
    return bf_blas_enter() ? (int)bf_clamp(threads, 1, BF_MAX_THREADS) : 1;
}

void bf_close_call(bf_call *call, bendfit_context *context)
{
    bf_blas_leave();
    if (!bf_ok(&call->error))
        bf_agree(&call->job);
    context->error = call->error;
}
