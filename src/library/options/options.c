#include "options/options.h"

#include "base/text.h"
#include "simd/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct option option;
typedef const char *choice_list(int index);

struct option {
    const char *name;
    bool (*parse)(const option *row, const char *text, bf_options *options, double *number);
    const char *values; /* null for a choice */
    choice_list *choices;
    double low, high;
    int applies;
    const char *fallback, *help;
};

static const char *solver_name(int index)
{
    if (index == 0)
        return "auto";
    return bf_solvers[index - 1] ? bf_solvers[index - 1]->name : NULL;
}

static const char *loss_name(int index)
{
    return bf_named_loss(index) ? bf_named_loss(index)->name : NULL;
}

#define NAMES(function, ...)                                    \
    static const char *function(int index)                      \
    {                                                           \
        static const char *const names[] = {__VA_ARGS__, NULL}; \
        return names[index];                                    \
    }
NAMES(family_name, "network", "linear", "kernel")
NAMES(scale_name, "standard", "range", "none")
NAMES(incomplete_name, "fill", "drop", "error")
NAMES(precision_name, "double", "single")
NAMES(schedule_name, "constant", "linear")
NAMES(start_name, "small", "rows", "solved", "even")
NAMES(split_name, "random", "latest")
NAMES(switch_name, "off", "on", "false", "true", "0", "1")

static int find_choice(choice_list *choices, const char *text, size_t length)
{
    for (int i = 0; choices(i); i++)
        if (strlen(choices(i)) == length && strncasecmp(choices(i), text, length) == 0)
            return i;
    return -1;
}

static bool parse_choice(const option *row, const char *text, bf_options *options, double *number)
{
    (void)options;
    *number = find_choice(row->choices, text, strlen(text));
    return *number >= 0;
}

static bool parse_switch(const option *row, const char *text, bf_options *options, double *number)
{
    bool known = parse_choice(row, text, options, number);
    *number = (int)*number % 2;
    return known;
}

static bool parse_number(const option *row, const char *text, bf_options *options, double *number)
{
    (void)options;
    return bf_parse_number(text, number) && *number >= row->low && *number <= row->high;
}

static bool parse_integer(const option *row, const char *text, bf_options *options, double *number)
{
    return parse_number(row, text, options, number) && *number == floor(*number);
}

static bool parse_batch(const option *row, const char *text, bf_options *options, double *number)
{
    return strcmp(text, "full") == 0 || parse_integer(row, text, options, number);
}

/* A count in decimal digits, or 0. */
static int64_t read_count(const char **text)
{
    char *end = NULL;
    int64_t count = **text >= '0' && **text <= '9' ? strtoll(*text, &end, 10) : 0;
    *text = end ? end : *text;
    return count;
}

static bool parse_widths(const option *row, const char *text, bf_options *options, double *number)
{
    (void)row;
    options->hidden.depth = 0;
    do {
        int64_t units = read_count(&text);
        if (units < 1 || options->hidden.depth == BENDFIT_MAX_LAYERS)
            return false;
        options->hidden.units[options->hidden.depth++] = units;
    } while (*text++ == 'x');
    *number = (double)options->hidden.units[0];
    return text[-1] == '\0';
}

static bool parse_basis(const option *row, const char *text, bf_options *options, double *number)
{
    (void)row;
    size_t length = strcspn(text, ":");
    *number = find_choice(bf_basis_name, text, length);
    if (*number < 0 || text[length] != ':')
        return false;
    text += length + 1;
    options->basis = (bf_basis_choice){(bf_basis_kind)*number, read_count(&text), true};
    return options->basis.order > 0 && *text == '\0';
}

static bool parse_bound(const option *row, const char *text, bf_options *options, double *number)
{
    (void)row;
    char digits[64];
    size_t length = strcspn(text, "%");
    bf_format(digits, sizeof digits, "%.*s", (int)length, text);
    options->relative = strcmp(text + length, "%") == 0;
    if (length >= sizeof digits || (text[length] && !options->relative) ||
        !bf_parse_number(digits, number))
        return false;
    *number /= options->relative ? 100 : 1;
    return *number >= 1e-150 && isfinite(*number);
}

static bool parse_columns(const option *row, const char *text, bf_options *options, double *number)
{
    (void)row;
    (void)options;
    *number = 0;
    return bf_is_utf8(text);
}

#define CHOICE(names) parse_choice, NULL, names, 0, 0
#define SWITCH parse_switch, "on|off", switch_name, 0, 0
#define NUMBER(low, high) parse_number, "X", NULL, low, high
#define INTEGER(low, high) parse_integer, "N", NULL, low, high
#define BATCH parse_batch, "N|full", NULL, 1, 1e12
#define WIDTHS parse_widths, "N[xN...]", NULL, 0, 0
#define BASIS parse_basis, "poly:N|fourier:N|gauss:N", NULL, 0, 0
#define BOUND parse_bound, "E|E%", NULL, 0, 0
#define COLUMNS parse_columns, "COLUMNS", NULL, 0, 0
#define ROW(id, name, type, applies, fallback, help) {name, type, applies, fallback, help},
static const option table[] = {BF_OPTIONS(ROW)};

const char *bf_option_name(bf_option_id id)
{
    return table[id].name;
}

static void append_choice(char *list, size_t size, const char *choice)
{
    size_t used = strlen(list);
    bf_format(list + used, size - used, "%s%s", used ? "|" : "", choice);
}

void bf_describe_option(bf_option_id id, bendfit_option *out)
{
    const option *row = &table[id];
    *out = (bendfit_option){.name = row->name, .fallback = row->fallback, .help = row->help};
    const int families[] = {BF_ANY_SOLVER, BF_LINEAR, BF_KERNEL};
    for (int i = 0; i < BF_COUNT(families); i++)
        if (row->applies & families[i])
            append_choice(out->models, sizeof out->models, family_name(i));
    if (row->values)
        bf_format(out->values, sizeof out->values, "%s", row->values);
    for (int i = 0; !row->values && row->choices(i); i++)
        append_choice(out->values, sizeof out->values, row->choices(i));
}

bool bf_find_option(bf_error *error, const char *name, bf_option_id *id)
{
#define NAME(id, name, ...) name,
    static const char *const names[] = {BF_OPTIONS(NAME)};
    int distance = 0;
    *id = (bf_option_id)bf_nearest_name(name, names, BF_OPTION_COUNT, &distance);
    return distance == 0 ||
           bf_fail(error, BENDFIT_ERROR_OPTION,
                   "there is no option \"%.64s\"; the nearest is \"%s\"", name, names[*id]);
}

static bool refuse_value(bf_error *error, bf_option_id id, const char *text)
{
    const option *row = &table[id];
    bendfit_option described;
    bf_describe_option(id, &described);
    if (row->high == 0)
        return bf_fail(
            error, BENDFIT_ERROR_OPTION, "option \"%s\" takes %s, not \"%.64s\"", row->name,
            row->parse == parse_bound ? "a number above 0, which may end in %" : described.values,
            text);
    return bf_fail(error, BENDFIT_ERROR_OPTION,
                   "option \"%s\" takes %sa %snumber from %g to %g, not \"%.64s\"", row->name,
                   row->parse == parse_batch ? "\"full\" or " : "",
                   row->parse == parse_number ? "" : "whole ", row->low, row->high, text);
}

bool bf_set_option(bf_error *error, bf_options *options, bf_option_id id, const char *text)
{
    bf_options changed = *options;
    changed.texts[id] = text;
    changed.numbers[id] = 0;
    if (text && !table[id].parse(&table[id], text, &changed, &changed.numbers[id]))
        return refuse_value(error, id, text);
    if (text && id == BF_OPT_INSTRUCTIONS && !bf_kernels_for((int)changed.numbers[id]))
        return bf_fail(error, BENDFIT_ERROR_OPTION, "this processor does not have %s", text);
    *options = changed;
    return true;
}

const bf_solver *bf_named_solver(const bf_options *options)
{
    int index = (int)bf_integer(options, BF_OPT_SOLVER, 0);
    return index > 0 ? bf_solvers[index - 1] : NULL;
}

static int method_of(const bf_solver *solver)
{
    return BF_NETWORK | (solver->stochastic ? BF_STOCHASTIC : 0) |
           (solver->takes_momentum ? BF_MOMENTUM : 0);
}

int bf_method(const bf_options *options)
{
    if (bf_named_model(options) != BF_MODEL_NETWORK)
        return bf_named_model(options) == BF_MODEL_LINEAR ? BF_LINEAR : BF_KERNEL;
    return bf_named_solver(options) ? method_of(bf_named_solver(options)) : BF_ANY_SOLVER;
}

bool bf_option_applies(bf_option_id id, int method)
{
    return table[id].applies & method;
}

bool bf_options_allow(const bf_options *options, const bf_solver *solver)
{
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (bf_is_set(options, id) && !bf_option_applies(id, method_of(solver)))
            return false;
    return true;
}

static bool check_loss(bf_error *error, const bf_options *options)
{
    const char *other = bf_method(options) == BF_KERNEL        ? "model \"kernel\""
                        : bf_is_set(options, BF_OPT_MAX_ERROR) ? "option \"max-error\""
                                                               : NULL;
    return !other || bf_chosen_loss(options) == &bf_squared_loss ||
           bf_fail(error, BENDFIT_ERROR_OPTION, "%s needs loss \"squared\", not \"%s\"", other,
                   bf_chosen_loss(options)->name);
}

bool bf_check_options(bf_error *error, const bf_options *options)
{
    int method = bf_method(options);
    bf_option_id decider = method & BF_NETWORK ? BF_OPT_SOLVER : BF_OPT_MODEL;
    for (int id = 0; id < BF_OPTION_COUNT; id++) {
        if (!options->texts[id] ||
            (table[id].applies & method && (bf_is_automatic(options) || !bf_steers_choice(id))))
            continue;
        if (method & BF_NETWORK && !(table[id].applies & BF_ANY_SOLVER))
            return bf_fail(error, BENDFIT_ERROR_OPTION, "option \"%s\" needs model \"%s\"",
                           table[id].name, table[id].applies & BF_LINEAR ? "linear" : "kernel");
        return bf_fail(error, BENDFIT_ERROR_OPTION, "option \"%s\" has no use with %s \"%s\"",
                       table[id].name, table[decider].name, options->texts[decider]);
    }
    return check_loss(error, options);
}

/* Names may hold commas, so the longest that fits wins; then one in the same letter case. */
static bendfit_column *leading_column(const char *list, bendfit_column *columns, int64_t count)
{
    bendfit_column *best = NULL;
    size_t best_score = 0;
    for (int64_t j = 0; j < count; j++) {
        size_t length = strlen(columns[j].name);
        if (strncasecmp(list, columns[j].name, length) != 0 ||
            (list[length] && list[length] != ','))
            continue;
        size_t score = 2 * length + (strncmp(list, columns[j].name, length) == 0);
        if (score > best_score) {
            best_score = score;
            best = &columns[j];
        }
    }
    return best;
}

bool bf_mark_logarithms(bf_error *error, const bf_options *options, bendfit_column *columns,
                        int64_t count)
{
    for (const char *list = options->texts[BF_OPT_LOG]; list && *list; list += *list == ',') {
        bendfit_column *column = leading_column(list, columns, count);
        if (!column)
            return bf_fail(error, BENDFIT_ERROR_OPTION,
                           "option \"log\" names \"%.*s\", which is not an input or a target",
                           (int)strcspn(list, ","), list);
        column->logarithm = true;
        list += strlen(column->name);
    }
    return true;
}
