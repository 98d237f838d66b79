#include "table/cell.h"

#include <float.h>
#include <glib.h>

#define UNICODE_MINUS "\xe2\x88\x92"

/* digits * 10^exponent, where `count` digits were read, leading zeros left out. */
typedef struct decimal {
    uint64_t digits;
    int64_t count, exponent;
} decimal;

static inline const char *read_digits(const char *at, decimal *d)
{
    while (d->count == 0 && *at == '0')
        at++;
    const char *first = at;
    for (; (unsigned char)(*at - '0') < 10; at++)
        d->digits = d->digits * 10 + (uint64_t)(*at - '0');
    d->count += at - first;
    return at;
}

/* The length of a mark that sets off thousands, or 0. */
static size_t group_mark(const char *at, char mark)
{
    static const char *const marks[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    if (*at == (mark == '.' ? ',' : '.'))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(at, marks[i]))
            return strlen(marks[i]);
    return 0;
}

/* Null unless every group has three digits. */
static const char *read_groups(const char *at, char mark, decimal *d, number_form *form)
{
    for (size_t length; (length = group_mark(at, mark));) {
        if (*at == '.' || *at == ',')
            *form = GROUPED_NUMBER;
        const char *end = read_digits(at + length, d);
        if (end != at + length + 3)
            return NULL;
        at = end;
    }
    return at;
}

static const char *read_exponent(const char *at, decimal *d)
{
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (!g_ascii_isdigit(*at))
        return NULL;
    int64_t power = 0;
    for (; g_ascii_isdigit(*at); at++)
        power = MIN(power * 10 + (*at - '0'), 100000000);
    d->exponent += negative ? -power : power;
    return at;
}

/* The general conversion is several times slower than reading the rest of a table. Most numbers
 * need only one exact multiplication or division (Clinger 1990), in long double if they have more
 * than 15 digits, unless that leaves them too near a rounding boundary to call. */
static double convert(decimal d, const char *first, const char *end)
{
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                         1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    int64_t size = ABS(d.exponent);
    if (d.count <= 15 && size <= 22) {
        double digits = (double)(int64_t)d.digits, power = (double)powers[size];
        return d.exponent < 0 ? digits / power : digits * power;
    }
    if (LDBL_MANT_DIG >= 64 && d.count <= 19 && size <= 27) {
        long double near = d.exponent < 0 ? d.digits / powers[size] : d.digits * powers[size];
        if ((double)(near * (1 - 0x1p-62L)) == (double)(near * (1 + 0x1p-62L)))
            return (double)near;
    }
    g_autoptr(GString) plain = g_string_new(NULL);
    for (; first < end; first++)
        if (g_ascii_isdigit(*first))
            g_string_append_c(plain, *first);
    g_string_append_printf(plain, "e%" G_GINT64_FORMAT, d.exponent);
    return g_ascii_strtod(plain->str, NULL);
}

number_form read_number(const char *text, char mark, double *value)
{
    bool wide_minus = *text == UNICODE_MINUS[0] && g_str_has_prefix(text, UNICODE_MINUS);
    bool negative = wide_minus || *text == '-';
    const char *first = text + (wide_minus ? 3 : negative || *text == '+');
    number_form form = PLAIN_NUMBER;
    decimal d = {0};
    const char *at = read_digits(first, &d);
    bool has_digits = at > first;
    if (*at && *at != mark && has_digits && at - first <= 3 && *first != '0' &&
        !(at = read_groups(at, mark, &d, &form)))
        return NOT_A_NUMBER;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = read_digits(fraction, &d);
        d.exponent = fraction - at;
        has_digits |= at > fraction;
        if (at == fraction && mark == ',') /* "1," is the start of a list */
            return NOT_A_NUMBER;
    }
    const char *end = at;
    if ((*at | ' ') == 'e' || (*at | ' ') == 'd')
        at = read_exponent(at + 1, &d);
    if (!has_digits || !at || *at)
        return NOT_A_NUMBER;
    *value = convert(d, first, end) * (negative ? -1 : 1);
    return form;
}

bool is_number(const char *text)
{
    double value = 0;
    return read_number(text, '.', &value) || read_number(text, ',', &value) ||
           is_among(text + (*text == '-' || *text == '+'),
                    (const char *[]){"inf", "infinity", NULL});
}

bool is_number_with_unit(const char *text)
{
    return g_regex_match_simple(
        "^([-(]?(\\p{Sc} ?-?\\d[\\d.,' ]*|\\d[\\d.,' ]*\\s?(\\p{Sc}|[%°/\\pL]{1,4}))\\)?"
        "|\\(\\d[\\d.,]*\\)|\\d[\\d.,]*-|-?\\d+(,\\d+){2,}(\\.\\d+)?)$",
        text, 0, 0);
}

bool is_among(const char *text, const char *const *words)
{
    while (*words && g_ascii_strcasecmp(text, *words) != 0)
        words++;
    return *words;
}
