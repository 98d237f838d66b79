#include "terminal/words.h"

#include <math.h>
#include <stdbool.h>

enum { LONGEST_NAME = 36 };

char *plain_number(double value, int digits)
{
    bool large = fabs(value) >= pow(10, digits - 1) && fabs(value) < 1e13;
    return large ? g_strdup_printf("%.0f", value) : g_strdup_printf("%.*g", digits, value);
}

char *short_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (g_utf8_strlen(valid, -1) <= LONGEST_NAME)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, LONGEST_NAME - 3) = '\0';
    return g_strconcat(valid, "...", NULL);
}

GPtrArray *new_list(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void add_item(GPtrArray *list, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(list, g_strdup_vprintf(format, values));
    va_end(values);
}

char *list_briefly(const GPtrArray *list, size_t width)
{
    GString *text = g_string_new(NULL);
    unsigned i = 0;
    for (; i < list->len && list->pdata[i] &&
           (i == 0 || text->len + 2 + strlen(list->pdata[i]) <= width);
         i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)list->pdata[i]);
    if (i < list->len)
        g_string_append_printf(text, " and %u more", list->len - i);
    return g_string_free(text, FALSE);
}
