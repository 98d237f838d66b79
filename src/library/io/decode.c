/* A model from JSON that may have been damaged or edited. */
#include "io/format.h"
#include "model/classes.h"
#include "model/committee.h"
#include "model/interval.h"
#include "model/kernel_family.h"
#include "model/linear_family.h"
#include "model/network_family.h"

#include <string.h>

static const bf_family *const FAMILIES[] = {&bf_network_family, &bf_committee_family,
                                            &bf_linear_family, &bf_kernel_family, NULL};

static void read_facts(bf_pool *pool, json_t *object, const char *key, bf_facts *facts)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (object, name, value) {
        const char *text = json_string_value(value);
        if (!text && !json_is_number(value))
            bf_damaged(pool->error, key, "holds more than numbers and texts");
        bf_add_fact(pool, facts, name, text ? bf_copy_text(pool, text) : NULL,
                    json_number_value(value));
    }
}

static void read_inputs(bf_pool *pool, const json_t *root, const json_t *inputs,
                        bf_columns *columns)
{
    bf_decode_columns(pool, inputs, "inputs", columns->each);
    bf_seal_columns(columns);
    if (json_object_get(root, "blanks"))
        bf_decode_blanks(pool, json_object_get(root, "blanks"), columns->count, &columns->blanks);
    columns->categories = bf_decode_categories(pool, json_object_get(root, "categories"));
    bf_attach_categories(pool->error, columns->categories, columns->each, bf_user_inputs(columns),
                         BENDFIT_ERROR_FORMAT);
}

static void read_records(bendfit_model *model, const json_t *root)
{
    bf_pool *pool = &model->pool;
    for (int list = 0; list < BF_LISTS; list++)
        read_facts(pool, json_object_get(root, BF_LIST_KEYS[list]), BF_LIST_KEYS[list],
                   &model->facts[list]);
    model->report = bf_parse_report(&model->facts[BENDFIT_REPORT]);
    bf_decode_bands(model, json_object_get(root, "intervals"));
    const json_t *history = json_object_get(root, "history");
    model->history.rows = bf_min((int64_t)json_array_size(history) / 3, BF_HISTORY_ROWS);
    model->history.values = bf_doubles(pool, 3 * model->history.rows);
    if (history)
        bf_json_read(pool->error, history, "history", 3 * model->history.rows, true,
                     model->history.values);
    const json_t *errors = json_object_get(root, "target_errors");
    if (errors && (model->target_errors = bf_doubles(pool, 3 * model->outputs)))
        bf_json_read(pool->error, errors, "target_errors", 3 * model->outputs, true,
                     model->target_errors);
    if (json_object_get(root, "metadata"))
        model->metadata = bf_json_text(pool, json_object_get(root, "metadata"), JSON_COMPACT);
}

static bool read_checkpoint(bendfit_model *model, json_t *object)
{
    enum { MOST_VECTORS = 256 };
    bf_error *error = model->pool.error;
    const char *solver = NULL;
    json_int_t counts[4] = {0};
    json_t *numbers = NULL, *vectors = NULL, *theta = NULL;
    if (!bf_json_unpack(error, object, "checkpoint", "{ss sI sI sI sI so so s?o}", "solver",
                        &solver, "epochs", &counts[0], "updates", &counts[1], "position",
                        &counts[2], "stale", &counts[3], "numbers", &numbers, "vectors", &vectors,
                        "parameters", &theta))
        return false;
    bf_checkpoint *at = &model->checkpoint;
    *at = (bf_checkpoint){bf_find_solver(solver),
                          {.vector_count = (int64_t)json_array_size(vectors)},
                          counts[0],
                          counts[1],
                          counts[2],
                          counts[3]};
    bool valid =
        bf_json_read(error, numbers, "numbers", BF_SOLVER_NUMBERS, false, at->state.numbers) &&
        at->solver && bf_network_of(&model->core) && at->state.vector_count <= MOST_VECTORS;
    for (int i = 0; i < BF_COUNT(counts); i++)
        valid &= counts[i] >= 0 && counts[i] < INT64_MAX / 4 &&
                 at->state.numbers[i % BF_SOLVER_NUMBERS] >= 0;
    if (!valid)
        return bf_damaged(error, "checkpoint", "is not one that a solver could have left");
    at->state.theta = bf_copy_doubles(&model->pool, model->core.theta, model->core.size);
    at->state.vectors = bf_doubles(&model->pool, at->state.vector_count * model->core.size);
    for (int64_t v = 0; v < at->state.vector_count && bf_ok(error); v++)
        bf_decode_parameters(error, model->core, json_array_get(vectors, (size_t)v), "vectors",
                             at->state.vectors + v * model->core.size);
    return !theta || bf_decode_parameters(error, model->core, theta, "checkpoint", at->state.theta);
}

/* From one list with each target's scores in turn. */
static json_t *bands_from_1(const json_t *scores, size_t outputs)
{
    json_t *bands = json_array();
    size_t count = outputs ? json_array_size(scores) / outputs : 0;
    for (size_t k = 0; k < outputs && count > 0; k++) {
        json_t *own = json_array();
        for (size_t i = 0; i < count; i++)
            own = bf_json_append(own, json_incref(json_array_get(scores, k * count + i)));
        bands = bf_json_append(bands, json_pack("{s[I] s[f] so}", "targets", (json_int_t)k,
                                                "scales", 1.0, "scores", own));
    }
    return bands;
}

/* Version 1 had one loss, intervals of one width, and only a text to tell of the automatic choice.
 */
static bool migrate_from_1(bf_error *error, json_t *root)
{
    json_t *report = json_object_get(root, "report");
    bool automatic = json_object_get(report, "choice") && !json_object_get(report, "bandwidth");
    json_t *bands = bands_from_1(json_object_get(root, "scores"),
                                 json_array_size(json_object_get(root, "outputs")));
    json_object_del(root, "scores");
    return (json_object_set_new(root, "intervals", bands) == 0 &&
            json_object_set_new(root, "loss", json_string(bf_squared_loss.name)) == 0 &&
            (!automatic || json_object_set_new(report, "automatic", json_real(1)) == 0)) ||
           bf_fail(error, BENDFIT_ERROR_MEMORY, "out of memory while reading the model");
}

static bool bring_up_to_date(bf_error *error, json_t *root)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!format || strcmp(format, "bendfit") != 0)
        return bf_fail(error, BENDFIT_ERROR_FORMAT, "this is not a bendfit model");
    if (version < 1 || version > BF_FORMAT_VERSION)
        return bf_fail(error, BENDFIT_ERROR_FORMAT,
                       "the model has format version %lld, and this release reads versions 1 to %d",
                       (long long)version, BF_FORMAT_VERSION);
    return version > 1 || migrate_from_1(error, root);
}

bendfit_model *bf_decode_model(bf_error *error, json_t *root)
{
    const char *family = NULL, *loss = NULL;
    json_t *inputs = NULL, *outputs = NULL, *shape = NULL, *parameters = NULL, *checkpoint = NULL;
    json_t *known = NULL; /* takes the members that are read elsewhere */
    if (!bring_up_to_date(error, root) ||
        !bf_json_unpack(error, root, "the model",
                        "{ss so so ss so so s?o so so s?o s?o s?o s?o s?o s?o s?o s?o s?o s?o s?o}",
                        "family", &family, "inputs", &inputs, "outputs", &outputs, "loss", &loss,
                        "shape", &shape, "parameters", &parameters, "checkpoint", &checkpoint,
                        "format", &known, "version", &known, "report", &known, "options", &known,
                        "trials", &known, "findings", &known, "intervals", &known, "history",
                        &known, "metadata", &known, "categories", &known, "blanks", &known,
                        "target_errors", &known, "classified", &known))
        return NULL;
    if (json_array_size(inputs) == 0 || json_array_size(outputs) == 0)
        bf_damaged(error, json_array_size(inputs) ? "outputs" : "inputs",
                   "is not a list of columns");
    if (!bf_find_loss(loss))
        bf_damaged(error, "loss", "is not one that this release knows");
    bendfit_model *model = bf_model_new(error, (int64_t)json_array_size(inputs),
                                        (int64_t)json_array_size(outputs), NULL, NULL);
    if (!model)
        return NULL;
    read_inputs(&model->pool, root, inputs, &model->columns);
    bf_decode_columns(&model->pool, outputs, "outputs", model->link.targets);
    model->link.loss = bf_find_loss(loss);
    bf_decode_classes(model, json_object_get(root, "classified"));
    if (bf_decode_core(&model->pool, FAMILIES, family, shape, &model->core) &&
        bf_decode_parameters(error, model->core, parameters, "parameters", model->core.theta))
        read_records(model, root);
    if (bf_ok(error) && checkpoint)
        read_checkpoint(model, checkpoint);
    return bf_model_finish(model);
}
