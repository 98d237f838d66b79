/* A model to and from files and memory. */
#pragma once

#include "model/model.h"

void bf_save_file(bf_error *error, const bendfit_model *model, const char *path);
const char *bf_save_text(bf_pool *pool, const bendfit_model *model);
bendfit_model *bf_load_file(bf_error *error, const char *path);
bendfit_model *bf_load_text(bf_error *error, const char *text, size_t length);

/* Checks that the text is JSON, and stores it; null removes it. */
void bf_set_metadata(bendfit_model *model, const char *text);

/* replace.c */
bool bf_open_file(bf_error *error, const char *path, bendfit_file *file);
void bf_close_file(bf_error *error, bendfit_file *file, bool keep);
