/* Messages on standard error, and the programs' exits. */
#pragma once

#include "bendfit.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

enum { EXIT_DATA = 1, EXIT_USAGE = 2 };

/* Sets an error whose code is an exit status, unless one is set already. Returns false.
 * An error that is put in `fatal` ends the program instead. */
extern GError *fatal;
G_GNUC_PRINTF(3, 4) bool set_error(GError **error, int status, const char *format, ...);
#define fail(error, ...) set_error(error, EXIT_DATA, __VA_ARGS__)
#define misuse(error, ...) set_error(error, EXIT_USAGE, __VA_ARGS__)
#define fail_at(error, file, line, format, ...) \
    fail(error, "%s, line %" PRId64 ": " format, file, line, ##__VA_ARGS__)

/* It takes the place of the progress bar, and spells out control characters. */
G_GNUC_PRINTF(2, 3) void print_line(FILE *out, const char *format, ...);
#define note(...) print_line(stderr, __VA_ARGS__)
#define die(status, ...) (note("error: " __VA_ARGS__), exit(status))

/* Ends the program on an error. */
void check(const bendfit_context *context, bendfit_status status);

bendfit_context *new_context(void);

/* A copy in which control characters are spelt out, so that it cannot drive a terminal. */
char *printable(const char *text);

/* "s", unless the count is 1. */
const char *plural(int64_t count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bendfit_context, bendfit_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bendfit_model, bendfit_model_free)
