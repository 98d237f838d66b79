/* The model file: JSON with exact doubles. docs/model-file.md gives the format. */
#pragma once

#include "model/model.h"

enum { BF_FORMAT_VERSION = 2 };

/* The keys of the lists of facts. */
static const char *const BF_LIST_KEYS[BF_LISTS] = {"report", "options", "trials", "findings"};

/* Both return null on an error. Decoding first brings an earlier version's JSON up to date. */
json_t *bf_encode_model(bf_error *error, const bendfit_model *model);
bendfit_model *bf_decode_model(bf_error *error, json_t *root);
