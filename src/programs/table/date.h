/* Dates and times of day, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct moment {
    int year, month, day; /* all 0 for a time of day alone */
    double seconds;       /* since midnight, less any offset from UTC */
    bool swappable;       /* written as two numbers and a year; the first is taken for the day */
} moment;

/* Whether the text has the form of one; the day and the month are not checked. */
bool read_moment(const char *text, moment *out);

/* Since 1970; NaN if there is no such day. */
double moment_seconds(moment when);

/* ISO 8601, with the time of day if asked. */
char *format_seconds(double seconds, bool with_time);
