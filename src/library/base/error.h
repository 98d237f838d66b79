/* Errors are sticky: the first is kept and later steps do nothing, so a function can take several
 * steps and check once. */
#pragma once

#include "bendfit.h"

#include <stdbool.h>

typedef struct bf_error {
    bendfit_status status;
    char text[512];
} bf_error;

/* Records an error unless there is one already. Returns false, for `return bf_fail(...)`. */
__attribute__((format(printf, 3, 4), cold)) bool bf_fail(bf_error *error, bendfit_status status,
                                                         const char *format, ...);

static inline bool bf_ok(const bf_error *error)
{
    return error->status == BENDFIT_OK;
}

static inline void bf_error_clear(bf_error *error)
{
    error->status = BENDFIT_OK;
    error->text[0] = '\0';
}

/* Passes on an error that another thread recorded. */
void bf_error_adopt(bf_error *error, const bf_error *other);
