/* Writing and reading the parts of a model file. */
#pragma once

#include "base/pool.h"

#include <jansson.h>

/* Both take over their arguments, which may be null, and return the container or null. So a
 * failure anywhere surfaces once. */
json_t *bf_json_append(json_t *array, json_t *item);
json_t *bf_json_put(json_t *object, const char *key, json_t *value);

/* What is not finite becomes null or, in a list without `gaps`, a failure. */
json_t *bf_json_number(double value);
json_t *bf_json_numbers(const double *values, int64_t count, bool gaps);

char *bf_json_text(bf_pool *pool, const json_t *value, size_t flags);

/* In reading, `key` names the value for the error's text. bf_damaged returns false. */
bool bf_damaged(bf_error *error, const char *key, const char *problem);

/* As json_unpack, but a member that the format does not list is an error. */
bool bf_json_unpack(bf_error *error, json_t *value, const char *key, const char *format, ...);

/* With `gaps`, null stands for NaN. */
bool bf_json_read(bf_error *error, const json_t *array, const char *key, int64_t count, bool gaps,
                  double *out);
