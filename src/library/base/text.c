#include "base/text.h"

#include "base/size.h"

#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* uselocale changes this thread alone. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t host)
{
    locale_t ours = uselocale(host);
    if (ours != host)
        freelocale(ours);
}

size_t bf_vformat(char *text, size_t size, const char *format, va_list arguments)
{
    locale_t host = enter_c_locale();
    int length = vsnprintf(text, size, format, arguments);
    leave_c_locale(host);
    return length > 0 ? (size_t)length : 0;
}

void bf_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bf_vformat(text, size, format, arguments);
    va_end(arguments);
}

bool bf_parse_number(const char *text, double *number)
{
    char *end = NULL;
    locale_t host = enter_c_locale();
    *number = strtod(text, &end);
    leave_c_locale(host);
    return end != text && *end == '\0' && isfinite(*number);
}

bool bf_is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

/* Levenshtein's. */
static int edit_distance(const char *typed, const char *name)
{
    enum { LONGEST = 32 };
    int length = (int)strnlen(name, LONGEST), row[LONGEST + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; typed[i] && i < 2 * LONGEST; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + ((typed[i] == '_' ? '-' : typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = (int)bf_min(replaced, bf_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

int bf_nearest_name(const char *typed, const char *const *names, int count, int *distance)
{
    int nearest = -1;
    *distance = INT32_MAX;
    for (int i = 0; *distance != 0 && i < count; i++) {
        int own = edit_distance(typed, names[i]);
        nearest = own < *distance ? i : nearest;
        *distance = own < *distance ? own : *distance;
    }
    return nearest;
}
