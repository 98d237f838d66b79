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
    json_t *shape = core->family->encode(core);
    if (!shape)
        bf_fail(pool->error, BENDFIT_ERROR_MEMORY, "out of memory while copying a model");
    else if (core->family->decode(pool, NULL, shape, copy))
        bf_copy(copy->theta, core->theta, core->size);
    json_decref(shape);
    return bf_ok(pool->error);
}
