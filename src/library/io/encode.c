/* A model as JSON. Jansson's setters accept and report nulls, so a failure anywhere surfaces once.
 */
#include "io/model_file.h"

#include "simd/kernels.h"

#include <string.h>

const char *const bf_list_keys[BF_LISTS] = {"report", "options", "trials", "findings"};

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *numbers(const double *values, int64_t count, json_t *(*convert)(double))
{
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        array = append(array, convert(values[i]));
    return array;
}

static json_t *vector(const bendfit_model *model, const double *theta, double *flat)
{
    bf_model_pack(model, theta, flat);
    return numbers(flat, model->parameters, json_real);
}

static json_t *columns(const bendfit_column *column, int64_t count)
{
    json_t *array = json_array();
    for (; count > 0; count--, column++)
        array = append(array, json_pack("{ss sb sf sf so so}", "name", column->name, "log",
                                        column->logarithm, "shift", column->shift, "scale",
                                        column->scale, "low", number_or_null(column->low), "high",
                                        number_or_null(column->high)));
    return array;
}

static json_t *facts(const bf_facts *list)
{
    json_t *object = json_object();
    for (const bendfit_fact *fact = list->items; fact < list->items + list->count; fact++)
        object =
            put(object, fact->name, fact->text ? json_string(fact->text) : json_real(fact->number));
    return object;
}

static json_t *shape(const bendfit_model *model)
{
    json_t *list = json_array();
    if (model->family == &bf_network_family) {
        for (int l = 0; l < model->network.depth; l++)
            list = append(list, json_integer(model->network.layers[l].units));
        return json_pack("{ss so}", "activation", bf_activation_name(model->network.activation),
                         "hidden", list);
    }
    if (model->family == &bf_kernel_family) {
        for (int64_t j = 0; j < model->inputs; j++)
            list = append(list, numbers(model->centres.values + j * model->centres.pitch,
                                        model->terms, json_real));
        return json_pack("{sf so}", "bandwidth", model->centres.bandwidth, "centres", list);
    }
    json_decref(list);
    bf_basis_choice choice = model->basis.choice;
    return json_pack("{ss sI sb so}", "basis", bf_basis_name((int)choice.kind), "order",
                     (json_int_t)choice.order, "intercept", choice.intercept, "coefficients",
                     numbers(model->coefficients, model->size, number_or_null));
}

static json_t *checkpoint(const bendfit_model *model, double *flat)
{
    const bf_checkpoint *at = &model->checkpoint;
    json_t *vectors = json_array();
    for (int64_t v = 0; v < at->state.vector_count; v++)
        vectors = append(vectors, vector(model, at->state.vectors + v * model->size, flat));
    json_t *object =
        json_pack("{ss sI sI sI sI so so}", "solver", at->solver->name, "epochs",
                  (json_int_t)at->epochs, "updates", (json_int_t)at->updates, "position",
                  (json_int_t)at->position, "stale", (json_int_t)at->stale, "numbers",
                  numbers(at->state.numbers, BF_SOLVER_NUMBERS, json_real), "vectors", vectors);
    if (memcmp(at->state.theta, model->theta, (size_t)model->size * sizeof *flat) == 0)
        return object;
    return put(object, "parameters", vector(model, at->state.theta, flat));
}

json_t *bf_model_to_json(bf_error *error, const bendfit_model *model)
{
    bf_pool pool = {.error = error};
    double *flat = bf_doubles(&pool, model->parameters);
    if (!flat)
        return NULL;
    json_t *root =
        json_pack("{ss si ss so so}", "format", "bendfit", "version", BF_FORMAT_VERSION, "family",
                  model->family->name, "inputs", columns(model->columns, model->inputs), "outputs",
                  columns(model->columns + model->inputs, model->outputs));
    for (int list = 0; list < BF_LISTS; list++)
        root = put(root, bf_list_keys[list], facts(&model->facts[list]));
    if (model->metadata)
        root = put(root, "metadata", json_loads(model->metadata, JSON_DECODE_ANY, NULL));
    root = put(root, "shape", shape(model));
    root = put(root, "parameters", vector(model, model->theta, flat));
    root =
        put(root, "scores", numbers(model->scores, model->outputs * model->score_count, json_real));
    root = put(root, "history",
               numbers(model->history.values, 3 * model->history.rows, number_or_null));
    if (model->checkpoint.solver)
        root = put(root, "checkpoint", checkpoint(model, flat));
    bf_pool_free(&pool);
    if (!root)
        bf_fail(error, BENDFIT_ERROR_MEMORY, "out of memory while writing the model");
    return root;
}
