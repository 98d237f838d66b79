#include "table/date.h"

#include <glib.h>
#include <math.h>

enum { DAY_SECONDS = 86400, JULIAN_1970 = 719163 };

/* Groups 1 to 4 are three parts of a date and the first mark between them; 5 to 11 are hour,
 * minute, second, AM or PM, and the zone's sign, hours and minutes. */
static const char PATTERN[] =
    "^(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    "(\\d{1,4}|[a-z]{3,9})([-/. ])[ ]?(\\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?:,?[-/. ] "
    "?(\\d{1,4}))?(?:T|,? +|$))?"
    "(?:(\\d{1,2})(?::|\\.(?=\\d\\d\\.))(\\d\\d)(?:[:.](\\d\\d(?:\\.\\d+)?))? ?([ap]m)? ?"
    "(?:Z|UTC|([-+])(\\d\\d):?(\\d\\d)?)?)?$";

static int integer(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static int month_number(const char *text)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (int m = 0; m < 12; m++)
        if (g_ascii_strncasecmp(months[m], text, strlen(text)) == 0)
            return m + 1;
    return integer(text); /* which is 0 for any other word */
}

static bool read_date(const char *a, char mark, const char *b, const char *c, moment *out)
{
    bool named = g_ascii_isalpha(*a) || g_ascii_isalpha(*b);
    if (!named && (mark == ' ' || (mark == '.' && !*c)))
        return false;
    if (strlen(a) == 4 && g_ascii_isdigit(*a))
        *out = (moment){integer(a), month_number(b), *c ? integer(c) : 1, 0, false};
    else if (!*c && strlen(b) == 4)
        *out = (moment){integer(b), month_number(a), 1, 0, false};
    else if (g_ascii_isalpha(*a))
        *out = (moment){integer(c), month_number(a), integer(b), 0, false};
    else
        *out = (moment){integer(c), month_number(b), integer(a), 0, !named && mark != '.'};
    if (strlen(c) == 2 && strlen(a) != 4) /* as POSIX reads two digits */
        out->year = integer(c) + (integer(c) < 69 ? 2000 : 1900);
    return out->year >= 1000 && out->month >= 1 && out->month <= (out->swappable ? 31 : 12) &&
           out->day >= 1 && out->day <= 31;
}

static double read_time(char *const *parts)
{
    int hour = integer(parts[0]);
    if (*parts[3])
        hour = hour % 12 + ((*parts[3] | ' ') == 'p' ? 12 : 0);
    int offset = (*parts[4] == '-' ? -60 : 60) * (60 * integer(parts[5]) + integer(parts[6]));
    return 3600 * hour + 60 * integer(parts[1]) + g_ascii_strtod(parts[2], NULL) - offset;
}

bool read_moment(const char *text, moment *out)
{
    enum { GROUPS = 12, LONGEST = 48 };
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(PATTERN, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    size_t digits = strspn(text, "0123456789");
    if (!text[digits] && (digits == 4 || digits == 8)) { /* a year, or 20240131 */
        int number = digits == 4 ? 10000 * integer(text) + 101 : integer(text);
        *out = (moment){number / 10000, number / 100 % 100, number % 100, 0, false};
        return out->year >= 1000 && !isnan(moment_seconds(*out));
    }
    g_autoptr(GMatchInfo) match = NULL;
    if (strlen(text) > LONGEST || !strpbrk(text, "0123456789") ||
        !g_regex_match(pattern, text, 0, &match))
        return false;
    char store[GROUPS][LONGEST + 1] = {""}, *parts[GROUPS];
    for (int i = 0; i < GROUPS; i++) {
        int first = -1, end = -1;
        parts[i] = store[i];
        if (g_match_info_fetch_pos(match, i, &first, &end) && first >= 0)
            memcpy(store[i], text + first, (size_t)(end - first));
    }
    *out = (moment){0};
    if (*parts[1] && !read_date(parts[1], *parts[2], parts[3], parts[4], out)) {
        /* 18.00.00 is a time of day. */
        g_autofree char *clock = g_strdelimit(g_strdup(text), ".", ':');
        return *parts[2] == '.' && read_moment(clock, out);
    }
    out->seconds = read_time(parts + 5);
    return true;
}

double moment_seconds(moment when)
{
    if (!g_date_valid_dmy((GDateDay)when.day, (GDateMonth)when.month, (GDateYear)when.year))
        return NAN;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)when.day, (GDateMonth)when.month, (GDateYear)when.year);
    return ((double)g_date_get_julian(&date) - JULIAN_1970) * DAY_SECONDS + when.seconds;
}

char *format_seconds(double seconds, bool with_time)
{
    g_autoptr(GDateTime) when =
        fabs(seconds) < 1e12 ? g_date_time_new_from_unix_utc(llround(seconds)) : NULL;
    return when ? g_date_time_format(when, with_time ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d")
                : g_strdup("");
}
