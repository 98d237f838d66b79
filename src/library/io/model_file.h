/* The model file: JSON with exact doubles. docs/model-file.md gives the format. */
#pragma once

#include "model/model.h"

#include <jansson.h>

enum { BF_FORMAT_VERSION = 1 };

/* The keys of the lists of facts. */
extern const char *const bf_list_keys[BF_LISTS];

/* Both return null on an error. */
json_t *bf_model_to_json(bf_error *error, const bendfit_model *model);
bendfit_model *bf_model_from_json(bf_error *error, json_t *root);

bool bf_save_file(bf_error *error, const bendfit_model *model, const char *path);
const char *bf_save_text(bf_pool *pool, const bendfit_model *model);
bendfit_model *bf_load_file(bf_error *error, const char *path);
bendfit_model *bf_load_text(bf_error *error, const char *text, size_t length);

/* Any JSON value as text in the pool. */
char *bf_json_text(bf_pool *pool, const json_t *value, size_t flags);

/* Checks that the text is JSON, and stores it; null removes it. */
bool bf_set_metadata(bendfit_model *model, const char *text);
