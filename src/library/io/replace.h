/* The one writer of files: it writes beside the file, and renames. */
#pragma once

#include "base/error.h"

bool bf_open_file(bf_error *error, const char *path, bendfit_file *file);
bool bf_close_file(bf_error *error, bendfit_file *file, bool keep);
