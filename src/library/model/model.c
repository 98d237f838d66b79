#include "model/model.h"

#include "base/text.h"
#include "model/committee.h"

static bendfit_model bare(const bendfit_model *other)
{
    return (bendfit_model){.inputs = other->inputs,
                           .outputs = other->outputs,
                           .columns = other->columns,
                           .core = {.inputs = other->inputs, .outputs = other->outputs},
                           .link = other->link,
                           .report = bf_empty_report()};
}

bendfit_model *bf_model_like(bf_error *error, const bendfit_model *other)
{
    bf_pool pool = {.error = error};
    bendfit_model *model = bf_allocate(&pool, 1, sizeof *model);
    if (model) {
        *model = bare(other);
        model->pool = pool;
    }
    return model;
}

static void name_columns(bf_pool *pool, bendfit_column *columns, int64_t count,
                         const char *const *names, const char *stem)
{
    for (int64_t j = 0; j < count && bf_ok(pool->error); j++) {
        char fallback[32] = "y";
        if (!names && (count > 1 || *stem != 'y'))
            bf_format(fallback, sizeof fallback, "%s%lld", stem, (long long)j + 1);
        if (names && (!names[j] || !bf_is_utf8(names[j])))
            bf_fail(pool->error, BENDFIT_ERROR_ARGUMENT,
                    "the name of column %lld of %s is null or not UTF-8", (long long)j + 1, stem);
        else
            columns[j] = (bendfit_column){.name = bf_copy_text(pool, names ? names[j] : fallback),
                                          .scale = 1,
                                          .low = -INFINITY,
                                          .high = INFINITY};
    }
}

bendfit_model *bf_model_new(bf_error *error, int64_t inputs, int64_t outputs,
                            const char *const *input_names, const char *const *output_names)
{
    if (inputs < 1 || outputs < 1) {
        bf_fail(error, BENDFIT_ERROR_ARGUMENT, "a model needs at least one input and one output");
        return NULL;
    }
    if (inputs > BF_MAX_COLUMNS || outputs > BF_MAX_COLUMNS) {
        bf_fail(error, BENDFIT_ERROR_MEMORY,
                "%lld inputs and %lld outputs: the limit is %lld of each", (long long)inputs,
                (long long)outputs, (long long)BF_MAX_COLUMNS);
        return NULL;
    }
    bendfit_model *model =
        bf_model_like(error, &(bendfit_model){.inputs = inputs, .outputs = outputs});
    if (!model)
        return NULL;
    bf_pool *pool = &model->pool;
    bendfit_column *all = bf_allocate(pool, inputs + outputs, sizeof *all);
    model->columns = (bf_columns){.count = inputs,
                                  .each = all,
                                  .shifts = bf_doubles(pool, inputs),
                                  .factors = bf_doubles(pool, inputs)};
    if (bf_ok(error)) {
        model->link = (bf_link){all + inputs, &bf_squared_loss, NULL};
        name_columns(pool, all, inputs, input_names, "x");
        name_columns(pool, all + inputs, outputs, output_names, "y");
        bf_seal_columns(&model->columns);
    }
    return bf_ok(error) ? model : bf_model_finish(model);
}

bendfit_model *bf_model_finish(bendfit_model *model)
{
    if (!model)
        return NULL;
    const bf_committee *committee = bf_committee_of(&model->core);
    if (committee)
        model->members = bf_allocate(&model->pool, committee->count, sizeof *model);
    for (int64_t m = 0; committee && model->members && m < committee->count; m++) {
        model->members[m] = bare(model);
        model->members[m].core = committee->members[m];
    }
    bf_render_report(&model->report, &model->facts[BENDFIT_REPORT]);
    if (bf_ok(model->pool.error))
        return model;
    bendfit_model_free(model);
    return NULL;
}

void bendfit_model_free(bendfit_model *model)
{
    if (model) {
        bf_pool pool = model->pool; /* the model lives in its own pool */
        bf_pool_free(&pool);
    }
}
