#include "model/model.h"

#include "base/matrix.h"
#include "base/text.h"

static const bf_family *const families[] = {&bf_network_family, &bf_linear_family,
                                            &bf_kernel_family, NULL};

const bf_family *bf_family_at(int index)
{
    return families[index];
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
    bf_pool pool = {.error = error};
    bendfit_model *model = bf_allocate(&pool, 1, sizeof *model);
    if (!model)
        return NULL;
    model->pool = pool;
    model->inputs = inputs;
    model->outputs = outputs;
    model->columns = bf_allocate(&model->pool, inputs + outputs, sizeof *model->columns);
    model->shifts = bf_doubles(&model->pool, inputs);
    model->factors = bf_doubles(&model->pool, inputs);
    if (bf_ok(error)) {
        name_columns(&model->pool, model->columns, inputs, input_names, "x");
        name_columns(&model->pool, model->columns + inputs, outputs, output_names, "y");
    }
    if (!bf_ok(error)) {
        bf_model_free(model);
        return NULL;
    }
    bf_model_seal(model);
    return model;
}

void bf_model_free(bendfit_model *model)
{
    if (model) {
        bf_pool pool = model->pool; /* the model lives in its own pool */
        bf_pool_free(&pool);
    }
}

void bf_model_seal(bendfit_model *model)
{
    model->logarithms = false;
    for (int64_t j = 0; j < model->inputs; j++) {
        model->shifts[j] = model->columns[j].shift;
        model->factors[j] = bf_factor(&model->columns[j]);
        model->logarithms |= model->columns[j].logarithm;
    }
}

bool bf_model_as_network(bendfit_model *model, const bf_widths *hidden, int activation)
{
    if (!bf_network_shape(model->pool.error, &model->network, model->inputs, hidden, model->outputs,
                          activation))
        return false;
    model->family = &bf_network_family;
    model->size = model->network.size;
    model->parameters = model->network.parameters;
    model->theta = bf_doubles(&model->pool, model->size);
    return model->theta != NULL;
}

static bool give_terms(bendfit_model *model, const bf_family *family, int64_t terms)
{
    if (terms >
        BF_MAX_PARAMETERS / bf_max(model->outputs, family == &bf_kernel_family ? model->inputs : 1))
        return bf_fail(model->pool.error, BENDFIT_ERROR_MEMORY,
                       "%lld terms would pass the limit of %lld parameters", (long long)terms,
                       (long long)BF_MAX_PARAMETERS);
    model->family = family;
    model->terms = terms;
    model->size = model->parameters = terms * model->outputs;
    model->theta = bf_doubles(&model->pool, model->size);
    return model->theta != NULL;
}

bool bf_model_as_linear(bendfit_model *model, bf_basis_choice choice)
{
    if (bf_basis_new(&model->pool, &model->basis, choice, model->inputs) &&
        give_terms(model, &bf_linear_family, model->basis.count - !choice.intercept))
        model->coefficients = bf_doubles(&model->pool, model->size);
    return bf_ok(model->pool.error);
}

bool bf_model_as_kernel(bendfit_model *model, int64_t centres, double bandwidth)
{
    if (!give_terms(model, &bf_kernel_family, centres))
        return false;
    model->centres = (bf_centres){.bandwidth = bandwidth, .pitch = bf_whole_lines(centres)};
    model->centres.values = bf_doubles(&model->pool, model->inputs * model->centres.pitch);
    return bf_ok(model->pool.error);
}

void bf_model_pack(const bendfit_model *model, const double *theta, double *flat)
{
    if (model->family == &bf_network_family)
        bf_network_pack(&model->network, theta, flat);
    else
        bf_copy(flat, theta, model->size);
}

void bf_model_unpack(const bendfit_model *model, const double *flat, double *theta)
{
    if (model->family == &bf_network_family)
        bf_network_unpack(&model->network, flat, theta);
    else
        bf_copy(theta, flat, model->size);
}

const bendfit_fact *bf_find_fact(const bendfit_model *model, bendfit_list list, const char *name)
{
    const bf_facts *facts = &model->facts[list];
    for (int i = 0; i < facts->count; i++)
        if (strcmp(facts->items[i].name, name) == 0)
            return &facts->items[i];
    return NULL;
}

static void note(bendfit_model *model, bendfit_list list, bendfit_fact fact)
{
    bf_facts *facts = &model->facts[list];
    const bendfit_fact *old = bf_find_fact(model, list, fact.name);
    int index = old ? (int)(old - facts->items) : facts->count;
    if (index == BF_MAX_FACTS)
        bf_fail(model->pool.error, BENDFIT_ERROR_FORMAT, "a list holds at most %d facts",
                BF_MAX_FACTS);
    fact.name = old ? old->name : bf_copy_text(&model->pool, fact.name);
    if (bf_ok(model->pool.error)) {
        facts->items[index] = fact;
        facts->count += !old;
    }
}

void bf_note_number(bendfit_model *model, bendfit_list list, const char *name, double number)
{
    if (isfinite(number))
        note(model, list, (bendfit_fact){name, NULL, number});
}

void bf_note_text(bendfit_model *model, bendfit_list list, const char *name, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = bf_vformat(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = bf_allocate(&model->pool, (int64_t)size, 1);
    if (!text)
        return;
    va_start(arguments, format);
    bf_vformat(text, size, format, arguments);
    va_end(arguments);
    note(model, list, (bendfit_fact){name, text, NAN});
}
