#include "base/json.h"

#include <math.h>

json_t *bf_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *bf_json_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *bf_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *bf_json_numbers(const double *values, int64_t count, bool gaps)
{
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        array = bf_json_append(array, (gaps ? bf_json_number : json_real)(values[i]));
    return array;
}

char *bf_json_text(bf_pool *pool, const json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_REAL_PRECISION(17) | JSON_ENCODE_ANY);
    char *copy = text ? bf_copy_text(pool, text) : NULL;
    json_free_t release = NULL; /* the host may have given Jansson an allocator */
    json_get_alloc_funcs(NULL, &release);
    if (text)
        release(text);
    else
        bf_fail(pool->error, BENDFIT_ERROR_MEMORY, "out of memory while writing JSON");
    return copy;
}

bool bf_damaged(bf_error *error, const char *key, const char *problem)
{
    return bf_fail(error, BENDFIT_ERROR_FORMAT, "the model is damaged: \"%s\" %s", key, problem);
}

bool bf_json_unpack(bf_error *error, json_t *value, const char *key, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &problem, JSON_STRICT, format, arguments);
    va_end(arguments);
    return !failed || bf_fail(error, BENDFIT_ERROR_FORMAT,
                              "the model is damaged, or from a later release: in \"%s\": %s", key,
                              problem.text);
}

bool bf_json_read(bf_error *error, const json_t *array, const char *key, int64_t count, bool gaps,
                  double *out)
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
            return bf_damaged(error, key, "holds something that is not a number");
        out[i] = json_is_null(item) ? NAN : json_number_value(item);
    }
    return true;
}
