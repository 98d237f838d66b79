/* Numbers and lists, as people read them. */
#pragma once

#include <glib.h>

/* With this many significant digits, or all of the whole part. Only extremes get an exponent. */
char *plain_number(double value, int digits);

/* A copy that is cut short if it would take over a line. */
char *short_name(const char *name);

/* A list owns its texts. */
GPtrArray *new_list(void);
G_GNUC_PRINTF(2, 3) void add_item(GPtrArray *list, const char *format, ...);

/* "a, b and 7 more": the first item, and as many others as fit in this width. Null items at the
 * end are only counted. */
char *list_briefly(const GPtrArray *list, size_t width);
