#include "terminal/message.h"

#include "terminal/progress.h"

GError *fatal;

char *printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
        if (g_unichar_iscntrl(c) || reorders || c == 0xfffe || c == 0xffff)
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool set_error(GError **error, int status, const char *format, ...)
{
    if (!*error) {
        va_list arguments;
        va_start(arguments, format);
        *error =
            g_error_new_valist(g_quark_from_static_string("bendfit"), status, format, arguments);
        va_end(arguments);
    }
    if (error == &fatal)
        die(status, "%s", fatal->message);
    return false;
}

void print_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(text);
    progress_clear();
    fprintf(out, "%s\n", safe);
}

void check(const bendfit_context *context, bendfit_status status)
{
    if (status != BENDFIT_OK)
        die(status == BENDFIT_ERROR_OPTION ? EXIT_USAGE : EXIT_DATA, "%s", bendfit_error(context));
}

bendfit_context *new_context(void)
{
    bendfit_context *context = bendfit_context_new();
    if (!context)
        die(EXIT_DATA, "out of memory");
    return context;
}
