/* Numbers to and from text in the C locale, whatever the host's is. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns the length of the whole text, as vsnprintf does. */
__attribute__((format(printf, 3, 0))) size_t bf_vformat(char *text, size_t size, const char *format,
                                                        va_list arguments);
__attribute__((format(printf, 3, 4))) void bf_format(char *text, size_t size, const char *format,
                                                     ...);

/* Whether the whole text is one finite number. */
bool bf_parse_number(const char *text, double *number);

/* Whether the text is well-formed UTF-8, which is all that a model file can hold. */
bool bf_is_utf8(const char *text);

/* The index of the name that is fewest edits away, and their number. "_" stands for "-". */
int bf_nearest_name(const char *typed, const char *const *names, int count, int *distance);
