#include "base/error.h"

#include "base/text.h"

bool bf_fail(bf_error *error, bendfit_status status, const char *format, ...)
{
    if (bf_ok(error)) {
        va_list arguments;
        va_start(arguments, format);
        bf_vformat(error->text, sizeof error->text, format, arguments);
        va_end(arguments);
        error->status = status;
    }
    return false;
}

void bf_error_adopt(bf_error *error, const bf_error *other)
{
    if (bf_ok(error) && !bf_ok(other))
        *error = *other;
}
