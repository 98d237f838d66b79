#include "model/core.h"

#include "base/matrix.h"
#include "linalg/blas.h"

void bf_get_parameters(const bf_core *core, double *flat)
{
    if (core->family->get)
        core->family->get(core, flat);
    else
        bf_copy(flat, core->theta, core->size);
}

void bf_set_parameters(bf_core *core, const double *flat)
{
    if (core->family->set)
        core->family->set(core, flat);
    else
        bf_copy(core->theta, flat, core->size);
}

json_t *bf_encode_parameters(bf_core core, double *theta)
{
    bf_error error = {0};
    bf_local_pool pool = {.error = &error};
    double *flat = bf_doubles(&pool, core.parameters);
    if (!flat)
        return NULL;
    core.theta = theta;
    bf_get_parameters(&core, flat);
    return bf_json_numbers(flat, core.parameters, false);
}

bool bf_decode_parameters(bf_error *error, bf_core core, const json_t *array, const char *key,
                          double *theta)
{
    bf_local_pool pool = {.error = error};
    double *flat = bf_doubles(&pool, (int64_t)json_array_size(array));
    core.theta = theta;
    if (bf_json_read(error, array, key, core.parameters, false, flat))
        bf_set_parameters(&core, flat);
    return bf_ok(error);
}

bool bf_core_of_terms(bf_pool *pool, bf_core *core, const bf_family *family, int64_t terms,
                      int64_t width)
{
    if (terms > BF_MAX_PARAMETERS / bf_max(core->outputs, width))
        return bf_fail(pool->error, BENDFIT_ERROR_MEMORY,
                       "%lld terms would pass the limit of %lld parameters", (long long)terms,
                       (long long)BF_MAX_PARAMETERS);
    core->family = family;
    core->size = core->parameters = terms * core->outputs;
    core->needs_guard = !bf_blas_unguarded(terms, bf_max(core->inputs, core->outputs));
    return (core->theta = bf_doubles(pool, core->size)) != NULL;
}

bool bf_decode_core(bf_pool *pool, const bf_family *const *families, const char *name,
                    json_t *shape, bf_core *core)
{
    for (const bf_family *const *family = families; *family; family++)
        if (strcmp((*family)->name, name) == 0)
            return (*family)->decode(pool, families, shape, core);
    return bf_damaged(pool->error, "family", "is not one that this release knows");
}

bool bf_copy_core(bf_pool *pool, const bf_core *core, bf_core *copy)
{
    *copy = (bf_core){.inputs = core->inputs, .outputs = core->outputs};
    if (core->family->shape_like(pool, core, copy))
        bf_copy(copy->theta, core->theta, core->size);
    return bf_ok(pool->error);
}

/* Every family's flat vector ends with terms x outputs weights, and before them has nothing that
 * depends on the outputs. */
static bool widen(bf_pool *pool, const bf_core *core, const int64_t *places, const double *mixing,
                  int64_t outputs, bf_core *wide)
{
    bf_local_pool scratch = {.error = pool->error};
    *wide = (bf_core){.inputs = core->inputs, .outputs = outputs};
    core->family->shape_like(pool, core, wide);
    double *own = bf_doubles(&scratch, core->parameters),
           *flat = bf_doubles(&scratch, wide->parameters);
    if (!flat)
        return false;
    int64_t terms = (wide->parameters - core->parameters) / (outputs - core->outputs);
    int64_t head = core->parameters - terms * core->outputs;
    bf_get_parameters(core, own);
    bf_copy(flat, own, head);
    if (mixing)
        bf_combine_columns(terms, outputs, core->outputs, (bf_operand){own + head, core->outputs},
                           mixing, flat + head);
    for (int64_t at = 0; places && at < terms * core->outputs; at++)
        flat[head + at / core->outputs * outputs + places[at % core->outputs]] = own[head + at];
    bf_set_parameters(wide, flat);
    return true;
}

bool bf_widen_core(bf_pool *pool, const bf_core *core, const int64_t *places, int64_t outputs,
                   bf_core *wide)
{
    return widen(pool, core, places, NULL, outputs, wide);
}

bool bf_mix_core(bf_pool *pool, const bf_core *core, const double *mixing, int64_t outputs,
                 bf_core *wide)
{
    return widen(pool, core, NULL, mixing, outputs, wide);
}
