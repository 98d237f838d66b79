/* A model as JSON. */
#include "io/format.h"
#include "model/interval.h"

#include <string.h>

static json_t *facts(const bf_facts *list)
{
    json_t *object = json_object();
    for (const bendfit_fact *fact = list->items; fact < list->items + list->count; fact++)
        object = bf_json_put(object, fact->name,
                             fact->text ? json_string(fact->text) : json_real(fact->number));
    return object;
}

static json_t *checkpoint(const bf_core *core, const bf_checkpoint *at)
{
    json_t *vectors = json_array();
    for (int64_t v = 0; v < at->state.vector_count; v++)
        vectors = bf_json_append(vectors,
                                 bf_encode_parameters(*core, at->state.vectors + v * core->size));
    json_t *object =
        json_pack("{ss sI sI sI sI so so}", "solver", at->solver->name, "epochs",
                  (json_int_t)at->epochs, "updates", (json_int_t)at->updates, "position",
                  (json_int_t)at->position, "stale", (json_int_t)at->stale, "numbers",
                  bf_json_numbers(at->state.numbers, BF_SOLVER_NUMBERS, false), "vectors", vectors);
    if (memcmp(at->state.theta, core->theta, (size_t)core->size * sizeof(double)) == 0)
        return object;
    return bf_json_put(object, "parameters", bf_encode_parameters(*core, at->state.theta));
}

json_t *bf_encode_model(bf_error *error, const bendfit_model *model)
{
    const bf_core *core = &model->core;
    json_t *root = json_pack("{ss si ss so so ss}", "format", "bendfit", "version",
                             BF_FORMAT_VERSION, "family", core->family->name, "inputs",
                             bf_encode_columns(model->columns.each, model->inputs), "outputs",
                             bf_encode_columns(model->link.targets, model->outputs), "loss",
                             model->link.loss->name);
    if (model->columns.categories.count > 0)
        root = bf_json_put(root, "categories", bf_encode_categories(model->columns.categories));
    if (model->columns.blanks.fills)
        root =
            bf_json_put(root, "blanks",
                        bf_encode_blanks(&model->columns.blanks, bf_user_inputs(&model->columns)));
    if (model->link.classified)
        root = bf_json_put(root, "classified", json_string(model->link.classified));
    for (int list = 0; list < BF_LISTS; list++)
        root = bf_json_put(root, BF_LIST_KEYS[list], facts(&model->facts[list]));
    if (model->metadata)
        root = bf_json_put(root, "metadata", json_loads(model->metadata, JSON_DECODE_ANY, NULL));
    root = bf_json_put(root, "shape", core->family->encode(core));
    root = bf_json_put(root, "parameters", bf_encode_parameters(*core, core->theta));
    root = bf_json_put(root, "intervals", bf_encode_bands(model));
    root = bf_json_put(root, "history",
                       bf_json_numbers(model->history.values, 3 * model->history.rows, true));
    if (model->target_errors)
        root = bf_json_put(root, "target_errors",
                           bf_json_numbers(model->target_errors, 3 * model->outputs, true));
    if (model->checkpoint.solver)
        root = bf_json_put(root, "checkpoint", checkpoint(core, &model->checkpoint));
    if (!root)
        bf_fail(error, BENDFIT_ERROR_MEMORY, "out of memory while writing the model");
    return root;
}
