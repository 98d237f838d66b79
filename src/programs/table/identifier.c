#include "table/identifier.h"

#include "terminal/statistics.h"

#include <glib.h>
#include <math.h>

/* "Number" and "index" also end the names of quantities, such as an atomic number or a price index,
 * so they count only after a word for what a row can be. "ID" counts after any word but a time. */
#define THING                                                                                     \
    "(row|record|rec|line|entry|item|serial|sr|sl|s|seq|sequence|obs|observation|case|sample|"    \
    "specimen|test|trial|run|exp|experiment|subject|patient|participant|respondent|person|user|"  \
    "customer|client|member|student|employee|passenger|account|order|invoice|ticket|transaction|" \
    "product|part|house|ref|reference|roll|id)"
#define CLOCK "(time|t|step|timestep|iteration|iter|epoch|cycle|frame|hour|day|week|month|year)"

static const char PATTERN[] =
    "^((u|p)?id|no|nr|idx|index|row|record|serial|obs|case|subject|patient"
    "|" THING " ?(id|no|nr|num|number|idx|index|names?|key)"
    "|(id|no|nr) " THING "|(?!" CLOCK " ).* u?id"
    "|(unnamed|index level)( [0-9]+)+)$";

/* "PassengerId" gives "passenger id", and "Sample #" gives "sample no". */
static char *words_of(const char *name)
{
    GString *words = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        bool letter = g_ascii_isalnum(*at) || (unsigned char)*at >= 0x80;
        bool begins = at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]);
        if ((!letter || begins) && words->len && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (letter)
            g_string_append_c(words, g_ascii_tolower(*at));
        else if (*at == '#')
            g_string_append(words, "no ");
    }
    return g_strchomp(g_string_free(words, FALSE));
}

bool names_an_identifier(const char *name)
{
    static GRegex *pattern; /* a table may have 100,000 names */
    if (!pattern)
        pattern = g_regex_new(PATTERN, G_REGEX_RAW, 0, NULL);
    g_autofree char *words = words_of(name);
    return g_regex_match(pattern, words, 0, NULL);
}

bool values_identify(const double *values, int64_t count, int64_t stride)
{
    g_autofree double *sorted = g_new(double, count);
    int64_t present = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i * stride];
        if (isnan(value))
            continue;
        if (value < 0 || value != floor(value))
            return false;
        sorted[present++] = value;
    }
    qsort(sorted, (size_t)present, sizeof *sorted, ascending);
    for (int64_t i = 1; i < present; i++)
        if (sorted[i] == sorted[i - 1] && sorted[i] < 0x1p53) /* longer ones merge in a double */
            return false;
    return true;
}
