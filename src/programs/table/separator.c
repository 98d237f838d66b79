/* The separator is the one that leaves the most cells readable as numbers. */
#include "table/cell.h"
#include "table/sample.h"

typedef struct tally {
    int64_t numbers, packed, split_lines, lines;
} tally;

/* Such a cell shows that blanks, too, separate numbers. */
static bool starts_with_two_numbers(const char *text)
{
    if (!strpbrk(text, " \t"))
        return false;
    g_autofree char *copy = g_strndup(text, 128);
    char *rest = NULL;
    const char *first = strtok_r(copy, " \t", &rest), *second = strtok_r(NULL, " \t", &rest);
    return second && is_number(first) && is_number(second);
}

static tally count_numbers(const dialect *d, const GArray *sample, char separator)
{
    tally sum = {0};
    g_autoptr(GArray) lines = split_sample(d, sample, separator);
    for (unsigned i = 0; i < lines->len; i++) {
        const line *l = &g_array_index(lines, line, i);
        sum.lines += !l->comment;
        sum.split_lines += !l->comment && l->count > 1;
        for (int j = 0; !l->comment && l->count > 1 && j < l->count; j++) {
            bool numeric = is_number(l->cells[j]);
            sum.numbers += numeric;
            sum.packed += !numeric && starts_with_two_numbers(l->cells[j]);
        }
    }
    return sum;
}

static bool appears(const GArray *sample, const char *characters)
{
    for (unsigned i = 0; i < sample->len; i++)
        if (strpbrk(g_array_index(sample, record, i).text, characters))
            return true;
    return false;
}

char find_separator(const dialect *d, const GArray *sample, const table_flags *flags)
{
    bool decimal_comma = flags->decimal && *flags->decimal == ',';
    char best = '\0';
    tally most = {0};
    /* On a tie the earlier wins: a comma is the likeliest to be part of a cell. */
    for (const char *c = "\t;|,"; *c; c++) {
        tally sum = appears(sample, (char[]){*c, '\0'}) ? count_numbers(d, sample, *c) : (tally){0};
        bool splits_decimals = *c == ',' && decimal_comma && !appears(sample, "\"");
        if (2 * sum.split_lines >= sum.lines && sum.split_lines > 0 && !splits_decimals &&
            (!best || sum.numbers > most.numbers)) {
            best = *c;
            most = sum;
        }
    }
    if (best && most.numbers > 2 * most.packed)
        return best;
    tally blanks = count_numbers(d, sample, ' ');
    if (blanks.numbers > 0 && blanks.numbers >= most.numbers &&
        2 * blanks.split_lines >= blanks.lines)
        return ' ';
    return (char)(best ? best : '\n'); /* which never splits: there is one column */
}
