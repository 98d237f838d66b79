/* A model from JSON that may have been damaged or edited. */
#include "io/model_file.h"

#include "base/matrix.h"
#include "simd/kernels.h"

static bool damaged(bf_error *error, const char *key, const char *problem)
{
    return bf_fail(error, BENDFIT_ERROR_FORMAT, "the model is damaged: \"%s\" %s", key, problem);
}

static bool unpack(bf_error *error, json_t *value, const char *key, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &problem, 0, format, arguments);
    va_end(arguments);
    return !failed || bf_fail(error, BENDFIT_ERROR_FORMAT, "the model is damaged: in \"%s\": %s",
                              key, problem.text);
}

static double number_or(const json_t *value, double fallback)
{
    return json_is_number(value) ? json_number_value(value) : fallback;
}

/* With `gaps`, null stands for NaN. */
static bool read_numbers(bf_error *error, const json_t *array, const char *key, int64_t count,
                         bool gaps, double *out)
{
    if (!bf_ok(error))
        return false;
    if (!json_is_array(array) || (int64_t)json_array_size(array) != count)
        return bf_fail(error, BENDFIT_ERROR_FORMAT,
                       "the model is damaged: \"%s\" has %zu numbers where its shape needs %lld",
                       key, json_array_size(array), (long long)count);
    for (int64_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(array, (size_t)i);
        if (!json_is_number(item) && !(gaps && json_is_null(item)))
            return damaged(error, key, "holds something that is not a number");
        out[i] = number_or(item, NAN);
    }
    return true;
}

static bool read_vector(bendfit_model *model, const json_t *array, const char *key, double *theta)
{
    bf_pool pool = {.error = model->pool.error};
    double *flat = bf_doubles(&pool, (int64_t)json_array_size(array));
    if (read_numbers(pool.error, array, key, model->parameters, false, flat))
        bf_model_unpack(model, flat, theta);
    bf_pool_free(&pool);
    return bf_ok(pool.error);
}

static void read_columns(bf_pool *pool, const json_t *array, const char *key,
                         bendfit_column *column)
{
    for (size_t j = 0; j < json_array_size(array); j++, column++) {
        const char *name = NULL;
        json_t *low = NULL, *high = NULL;
        if (!unpack(pool->error, json_array_get(array, j), key, "{ss sb sF sF so so}", "name",
                    &name, "log", &column->logarithm, "shift", &column->shift, "scale",
                    &column->scale, "low", &low, "high", &high))
            return;
        column->name = bf_copy_text(pool, name);
        column->low = number_or(low, -INFINITY);
        column->high = number_or(high, INFINITY);
        if (column->scale < 0 || !isfinite(bf_factor(column)) || column->low > column->high)
            damaged(pool->error, key, "has an impossible scale or range");
    }
}

static bool read_network(bendfit_model *model, json_t *shape)
{
    bf_error *error = model->pool.error;
    const char *activation = NULL;
    json_t *widths = NULL;
    if (!unpack(error, shape, "shape", "{ss so}", "activation", &activation, "hidden", &widths))
        return false;
    if (bf_find_activation(activation) < 0)
        return damaged(error, "activation", "is not one that this release knows");
    bf_widths hidden = {.depth = (int)bf_min((int64_t)json_array_size(widths), INT16_MAX)};
    bool valid = hidden.depth >= 1 && hidden.depth <= BENDFIT_MAX_LAYERS;
    for (int l = 0; valid && l < hidden.depth; l++) {
        hidden.units[l] = json_integer_value(json_array_get(widths, (size_t)l));
        valid = hidden.units[l] >= 1;
    }
    return valid ? bf_model_as_network(model, &hidden, bf_find_activation(activation))
                 : damaged(error, "hidden", "is not a list of 1 to 16 widths");
}

static bool read_linear(bendfit_model *model, json_t *shape)
{
    bf_error *error = model->pool.error;
    const char *name = NULL;
    json_int_t order = 0;
    int intercept = 0, kind = 0;
    json_t *coefficients = NULL;
    if (!unpack(error, shape, "shape", "{ss sI sb so}", "basis", &name, "order", &order,
                "intercept", &intercept, "coefficients", &coefficients))
        return false;
    while (bf_basis_name(kind) && strcmp(name, bf_basis_name(kind)) != 0)
        kind++;
    if (!bf_basis_name(kind) || order < 1 ||
        order > (kind == BF_POLY ? BF_MAX_DEGREE : BF_MAX_ORDER))
        return damaged(error, "basis", "is not one that this release knows");
    return bf_model_as_linear(model, (bf_basis_choice){(bf_basis_kind)kind, order, intercept}) &&
           read_numbers(error, coefficients, "coefficients", model->size, true,
                        model->coefficients);
}

static bool read_kernel(bendfit_model *model, json_t *shape)
{
    bf_error *error = model->pool.error;
    double bandwidth = 0;
    json_t *centres = NULL;
    if (!unpack(error, shape, "shape", "{sF so}", "bandwidth", &bandwidth, "centres", &centres))
        return false;
    int64_t count = (int64_t)json_array_size(json_array_get(centres, 0));
    if (!(bandwidth >= 1e-150) || count < 1 || (int64_t)json_array_size(centres) != model->inputs)
        return damaged(error, "shape", "needs a positive bandwidth, and centres for each input");
    bf_model_as_kernel(model, count, bandwidth);
    for (int64_t j = 0; j < model->inputs && bf_ok(error); j++)
        read_numbers(error, json_array_get(centres, (size_t)j), "centres", count, false,
                     model->centres.values + j * model->centres.pitch);
    return bf_ok(error);
}

static bool read_shape(bendfit_model *model, const char *family, json_t *shape)
{
    if (strcmp(family, bf_network_family.name) == 0)
        return read_network(model, shape);
    if (strcmp(family, bf_linear_family.name) == 0)
        return read_linear(model, shape);
    if (strcmp(family, bf_kernel_family.name) == 0)
        return read_kernel(model, shape);
    return damaged(model->pool.error, "family", "is not one that this release knows");
}

static void read_facts(bendfit_model *model, bendfit_list list, json_t *object)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (object, name, value) {
        if (json_is_string(value))
            bf_note_text(model, list, name, "%s", json_string_value(value));
        else if (json_is_number(value))
            bf_note_number(model, list, name, json_number_value(value));
        else
            damaged(model->pool.error, bf_list_keys[list], "holds more than numbers and texts");
    }
}

static void read_records(bendfit_model *model, const json_t *root)
{
    bf_error *error = model->pool.error;
    for (int list = 0; list < BF_LISTS; list++)
        read_facts(model, (bendfit_list)list, json_object_get(root, bf_list_keys[list]));
    const json_t *scores = json_object_get(root, "scores"),
                 *history = json_object_get(root, "history");
    model->score_count = (int64_t)json_array_size(scores) / model->outputs;
    model->scores = bf_doubles(&model->pool, model->score_count * model->outputs);
    if (scores)
        read_numbers(error, scores, "scores", model->score_count * model->outputs, false,
                     model->scores);
    model->history.rows = bf_min((int64_t)json_array_size(history) / 3, BF_HISTORY_ROWS);
    model->history.values = bf_doubles(&model->pool, 3 * model->history.rows);
    if (history)
        read_numbers(error, history, "history", 3 * model->history.rows, true,
                     model->history.values);
    if (json_object_get(root, "metadata"))
        model->metadata =
            bf_json_text(&model->pool, json_object_get(root, "metadata"), JSON_COMPACT);
}

static bool read_checkpoint(bendfit_model *model, json_t *object)
{
    enum { MOST_VECTORS = 256 };
    bf_error *error = model->pool.error;
    const char *solver = NULL;
    json_int_t counts[4] = {0};
    json_t *numbers = NULL, *vectors = NULL, *theta = NULL;
    if (!unpack(error, object, "checkpoint", "{ss sI sI sI sI so so s?o}", "solver", &solver,
                "epochs", &counts[0], "updates", &counts[1], "position", &counts[2], "stale",
                &counts[3], "numbers", &numbers, "vectors", &vectors, "parameters", &theta))
        return false;
    bf_checkpoint *at = &model->checkpoint;
    *at = (bf_checkpoint){bf_find_solver(solver),
                          {.vector_count = (int64_t)json_array_size(vectors)},
                          counts[0],
                          counts[1],
                          counts[2],
                          counts[3]};
    bool valid =
        read_numbers(error, numbers, "numbers", BF_SOLVER_NUMBERS, false, at->state.numbers) &&
        at->solver && model->family == &bf_network_family && at->state.vector_count <= MOST_VECTORS;
    for (int i = 0; i < BF_COUNT(counts); i++)
        valid &= counts[i] >= 0 && counts[i] < INT64_MAX / 4 &&
                 at->state.numbers[i % BF_SOLVER_NUMBERS] >= 0;
    if (!valid)
        return damaged(error, "checkpoint", "is not one that a solver could have left");
    at->state.theta = bf_copy_doubles(&model->pool, model->theta, model->size);
    at->state.vectors = bf_doubles(&model->pool, at->state.vector_count * model->size);
    for (int64_t v = 0; v < at->state.vector_count && bf_ok(error); v++)
        read_vector(model, json_array_get(vectors, (size_t)v), "vectors",
                    at->state.vectors + v * model->size);
    return !theta || read_vector(model, theta, "checkpoint", at->state.theta);
}

static bool check_format(bf_error *error, const json_t *root)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!format || strcmp(format, "bendfit") != 0)
        return bf_fail(error, BENDFIT_ERROR_FORMAT, "this is not a bendfit model");
    return version == BF_FORMAT_VERSION ||
           bf_fail(error, BENDFIT_ERROR_FORMAT,
                   "the model has format version %lld, and this release reads version %d",
                   (long long)version, BF_FORMAT_VERSION);
}

bendfit_model *bf_model_from_json(bf_error *error, json_t *root)
{
    const char *family = NULL;
    json_t *inputs = NULL, *outputs = NULL, *shape = NULL, *parameters = NULL;
    if (!check_format(error, root) ||
        !unpack(error, root, "the model", "{ss so so so so}", "family", &family, "inputs", &inputs,
                "outputs", &outputs, "shape", &shape, "parameters", &parameters))
        return NULL;
    if (json_array_size(inputs) == 0 || json_array_size(outputs) == 0)
        damaged(error, json_array_size(inputs) ? "outputs" : "inputs", "is not a list of columns");
    bendfit_model *model = bf_model_new(error, (int64_t)json_array_size(inputs),
                                        (int64_t)json_array_size(outputs), NULL, NULL);
    if (!model)
        return NULL;
    read_columns(&model->pool, inputs, "inputs", model->columns);
    read_columns(&model->pool, outputs, "outputs", model->columns + model->inputs);
    bf_model_seal(model);
    if (read_shape(model, family, shape) &&
        read_vector(model, parameters, "parameters", model->theta))
        read_records(model, root);
    if (bf_ok(error) && json_object_get(root, "checkpoint"))
        read_checkpoint(model, json_object_get(root, "checkpoint"));
    if (bf_ok(error))
        return model;
    bf_model_free(model);
    return NULL;
}
