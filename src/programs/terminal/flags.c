#include "terminal/flags.h"

#include "terminal/message.h"
#include "terminal/output.h"
#include "terminal/print.h"
#include "terminal/progress.h"

#include <locale.h>
#include <signal.h>

static arguments given = {.folds = 5};
static gboolean switched_off[MAX_OPTIONS];

static const GOptionEntry TABLE_ENTRIES[] = {
    TEXT_FLAG("separator", 0, &given.table.separator, "CHAR|tab|space",
              "what stands between cells (default: found)"),
    TEXT_FLAG("decimal", 0, &given.table.decimal, ".|,", "the decimal mark (default: found)"),
    TEXT_FLAG("header", 0, &given.table.header, "yes|no|LINE",
              "whether or where there is a header (default: found)"),
    TEXT_FLAG("encoding", 0, &given.table.encoding, "NAME",
              "the file's text encoding (default: UTF-8)"),
    LIST_FLAG("missing", &given.table.missing, "VALUE",
              "a further mark of a missing cell; may be repeated"),
    TEXT_FLAG("date-order", 0, &given.columns.date_order, "dmy|mdy",
              "how to read 03/04/2020 in a series (default: found)"),
    {0}};

static const GOptionEntry COLUMN_ENTRIES[] = {
    LIST_FLAG("target", &given.columns.targets, "COLUMNS",
              "what to predict, as in a,b or 4-9 (default: the last column)"),
    LIST_FLAG("inputs", &given.columns.inputs, "COLUMNS",
              "what to predict it from (default: all others)"),
    LIST_FLAG("ignore", &given.columns.ignored, "COLUMNS", "columns to leave out"),
    LIST_FLAG("categories", &given.columns.categories, "COLUMNS",
              "inputs to read as categories, whatever they hold"),
    TEXT_FLAG("weight", 0, &given.columns.weight, "COLUMN", "each row's weight"),
    TEXT_FLAG("group", 0, &given.columns.group, "COLUMN",
              "rows with the same value are held out together"),
    COUNT_FLAG("lags", &given.columns.lags, "predict the target from its previous N values"),
    {0}};

static const GOptionEntry DERIVATIVE_ENTRIES[] = {
    LIST_FLAG("derivatives", &given.columns.derivatives, "COLUMNS",
              "known dy/dx, by target and then by input; a blank is unknown"),
    {0}};

static const struct {
    int group;
    GOptionEntry entries[2];
} LONE_ENTRIES[] = {
    {FOLDS_FLAG, {COUNT_FLAG("folds", &given.folds, "cross-validation folds (default: 5)")}},
    {VERBOSE_FLAG, {SWITCH_FLAG("verbose", &given.verbose, "print the details too")}},
    {JSON_FLAG, {SWITCH_FLAG("json", &given.json, "print one JSON object")}},
    {CSV_FLAG, {SWITCH_FLAG("csv", &given.csv, "print the table as CSV")}},
    {PLOT_FLAG, {TEXT_FLAG("plot", 0, &given.plot, "FILE.svg", "draw a picture")}},
};

/* Each heading stands above the flag that it names, and covers those up to the next heading. */
static const char *const HEADINGS[][2] = {
    {"target", "Columns"},
    {"model", "The model"},
    {"solver", "Training"},
    {"validation", "Held-out rows and committees"},
    {"time-limit", "The run"},
    {"threads", "The run"},
    {"separator", "Reading the file"},
};

int option_index(const char *name)
{
    bendfit_option option;
    int index = 0;
    while (bendfit_option_at(index, &option) && strcmp(option.name, name) != 0)
        index++;
    return index;
}

static void add_entries(GArray *all, const GOptionEntry *entries)
{
    for (; entries && entries->long_name; entries++)
        g_array_append_val(all, *entries);
}

static void add_library_entries(GArray *all, int groups)
{
    bendfit_option option;
    for (int i = 0; i < MAX_OPTIONS && bendfit_option_at(i, &option); i++) {
        bool machine = i == option_index("threads") || i == option_index("instructions");
        int group = machine ? MACHINE_FLAGS : i == option_index("incomplete") ? INCOMPLETE_FLAG : 0;
        if (!(groups & (FIT_FLAGS | group)))
            continue;
        bool is_switch = strcmp(option.values, "on|off") == 0;
        g_autofree char *name = g_strconcat(is_switch ? "no-" : "", option.name, NULL);
        g_autofree char *help =
            is_switch ? g_strconcat("do without ", option.help, NULL)
                      : g_strdup_printf("%s (default: %s)", option.help, option.fallback);
        GOptionEntry entry = TEXT_FLAG(g_intern_string(name), 0, &given.options[i],
                                       g_intern_string(option.values), g_intern_string(help));
        if (is_switch)
            entry = (GOptionEntry)SWITCH_FLAG(entry.long_name, &switched_off[i], entry.description);
        if (i == option_index("time-limit") && groups & FOLDS_FLAG)
            entry.description =
                "seconds for the whole command, which then prints what was finished";
        if (i == option_index("log")) /* it names columns, as the column flags do */
            entry = (GOptionEntry)LIST_FLAG(entry.long_name, &given.columns.logarithms,
                                            entry.arg_description, entry.description);
        g_array_append_val(all, entry);
    }
}

static GArray *entries_of(const command *c)
{
    GArray *all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    add_entries(all, c->flags);
    for (size_t i = 0; i < G_N_ELEMENTS(LONE_ENTRIES); i++)
        add_entries(all, c->groups & LONE_ENTRIES[i].group ? LONE_ENTRIES[i].entries : NULL);
    add_entries(all, c->groups & COLUMN_FLAGS ? COLUMN_ENTRIES : NULL);
    add_entries(all, c->groups & DERIVATIVES_FLAG ? DERIVATIVE_ENTRIES : NULL);
    add_library_entries(all, c->groups);
    add_entries(all, c->groups & TABLE_FLAGS ? TABLE_ENTRIES : NULL);
    return all;
}

/* For a long flag that is unknown, names the nearest. GLib has that flag only in its message. */
static char *suggest_flag(const GArray *entries, const GError *error)
{
    const char *dashes = strstr(error->message, "--");
    if (error->code != G_OPTION_ERROR_UNKNOWN_OPTION || !dashes || entries->len == 0)
        return "";
    g_autofree char *typed = g_strndup(dashes + 2, strcspn(dashes + 2, "="));
    g_autofree const char **names = g_new(const char *, entries->len);
    for (unsigned i = 0; i < entries->len; i++)
        names[i] = g_array_index(entries, GOptionEntry, i).long_name;
    int nearest = bendfit_nearest_name(typed, names, (int)entries->len);
    return g_strdup_printf("the nearest is --%s; ", names[nearest]);
}

static int summary_length(const command *c)
{
    return (int)strcspn(c->help, "\n");
}

/* The heading that this flag stands under, given that of the flag before it. */
static const char *heading_of(const command *c, const char *flag, const char *before)
{
    for (const GOptionEntry *own = c->flags; own && own->long_name; own++)
        if (strcmp(own->long_name, flag) == 0)
            return before;
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        if (strcmp(HEADINGS[i][0], flag) == 0)
            return HEADINGS[i][1];
    return before;
}

/* GLib's own help puts every description after the longest flag, far off the screen. */
static void print_help(const char *program, const command *c, const GArray *entries, bool manual)
{
    const char *example = c->help + summary_length(c), *heading = "The command", *printed = "";
    printf("%.*s\n", summary_length(c), c->help);
    if (*example)
        printf("%sExample: %s %s %s\n", manual ? ".PP\n" : "\n", program, c->name, example + 1);
    for (unsigned i = 0; i < entries->len; i++) {
        const GOptionEntry *e = &g_array_index(entries, GOptionEntry, i);
        heading = heading_of(c, e->long_name, heading);
        if (strcmp(heading, printed) != 0)
            printf(manual ? ".SS %s\n" : "\n%s:\n", printed = heading);
        g_autofree char *letter =
            e->short_name ? g_strdup_printf("-%c, ", e->short_name) : g_strdup("");
        g_autofree char *flag =
            g_strchomp(g_strconcat(letter, "--", e->long_name, " ", e->arg_description, NULL));
        if (manual)
            printf(".TP\n.B %s\n%s\n", flag, e->description);
        else
            printf(strlen(flag) < 24 ? "  %-24s%s\n" : "  %s\n                          %s\n", flag,
                   e->description);
    }
}

static void parse(const char *program, const command *c, int argc, char **argv)
{
    g_autoptr(GArray) entries = entries_of(c);
    gboolean help = FALSE;
    GOptionEntry others[] = {LIST_FLAG(G_OPTION_REMAINING, &given.operands, NULL, NULL),
                             {"help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL},
                             {0}};
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_set_help_enabled(parser, FALSE);
    g_option_context_add_main_entries(parser, (void *)entries->data, NULL);
    g_option_context_add_main_entries(parser, others, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(parser, &argc, &argv, &error))
        die(EXIT_USAGE, "%s; %ssee %s %s --help", error->message, suggest_flag(entries, error),
            program, c->name);
    if (help) {
        printf("Usage: %s %s %s [FLAGS]\n\n", program, c->name, c->operands);
        print_help(program, c, entries, false);
        output_close(stdout);
        exit(0);
    }
}

static void check_arguments(const char *program, const command *c)
{
    int count = given.operands ? (int)g_strv_length(given.operands) : 0;
    g_auto(GStrv) words = g_strsplit(c->operands, " ", -1);
    int most = (int)g_strv_length(words);
    if (count > most || (count < most && *words[count] != '['))
        die(EXIT_USAGE, "usage: %s %s %s [FLAGS]; see %s %s --help", program, c->name, c->operands,
            program, c->name);
    if (given.json && given.csv)
        die(EXIT_USAGE, "give --json or --csv, not both");
    if (given.folds < 2)
        die(EXIT_USAGE, "--folds takes at least 2");
    const char *order = given.columns.date_order;
    if (order && strcmp(order, "dmy") != 0 && strcmp(order, "mdy") != 0)
        die(EXIT_USAGE, "--date-order takes dmy or mdy");
    for (int i = 0; i < MAX_OPTIONS; i++)
        if (switched_off[i])
            given.options[i] = "off";
    for (int i = 0; i < count; i++)
        output_check(given.plot, (const char *[]){given.operands[i], ""});
    output_check(given.plot, (const char *[]){""});
}

static void print_overview(FILE *out, const char *program, const char *summary,
                           const command *const *commands)
{
    fprintf(out, "Usage: %s COMMAND [FLAGS]\n\n%s\n\n", program, summary);
    for (; *commands; commands++)
        fprintf(out, "  %-9s%-13s %.*s\n", (*commands)->name, (*commands)->operands,
                summary_length(*commands), (*commands)->help);
    fprintf(out, "\nSee also: %s COMMAND --help, %s --version\n", program, program);
}

static void print_manual(const char *program, const char *summary, const command *const *commands)
{
    printf(
        ".TH %s 1 \"\" \"bendfit %s\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\nCOMMAND [FLAGS]\n",
        program, bendfit_version(), program, summary, program);
    for (; *commands; commands++) {
        g_autoptr(GArray) entries = entries_of(*commands);
        printf(".SH %s %s\n", (*commands)->name, (*commands)->operands);
        print_help(program, *commands, entries, true);
    }
    printf(".SH EXIT STATUS\n0 for success, 1 for bad data or a failed fit, 2 for bad usage.\n");
}

static void print_version(const char *program)
{
    bendfit_platform platform = bendfit_get_platform(NULL);
    printf("%s %s\n%s kernels, %d thread%s\n%s\n", program, bendfit_version(),
           platform.instructions, platform.threads, plural(platform.threads), platform.blas);
}

int run_program(const char *program, const char *summary, const command *const *commands, int argc,
                char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for GLib's messages; numbers stay in the C locale */
    signal(SIGXFSZ, SIG_IGN);       /* a write past a size limit then fails, and is cleaned up */
    const char *word = argc > 1 ? argv[1] : "";
    const command *const *c = commands;
    while (*c && strcmp((*c)->name, word) != 0)
        c++;
    if (*c) {
        parse(program, *c, argc - 1, argv + 1);
        check_arguments(program, *c);
        (*c)->run(&given);
    } else if (strcmp(word, "--version") == 0) {
        print_version(program);
    } else if (strcmp(word, "--man") == 0) {
        print_manual(program, summary, commands);
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
               strcmp(word, "help") == 0) {
        print_overview(stdout, program, summary, commands);
    } else {
        if (*word)
            note("error: there is no command \"%s\"", word);
        print_overview(stderr, program, summary, commands);
        return EXIT_USAGE;
    }
    progress_clear();
    output_close(stdout);
    return 0;
}

void apply_options(bendfit_context *context, const arguments *args, const char *const *skipped)
{
    bendfit_option option;
    for (int i = 0; i < MAX_OPTIONS && bendfit_option_at(i, &option); i++)
        if (args->options[i] && !(skipped && g_strv_contains(skipped, option.name)))
            check(context, bendfit_set(context, option.name, args->options[i]));
}

void print_result(const arguments *args, json_t *result, const char *member)
{
    if (args->json)
        print_json(stdout, result);
    else if (args->csv)
        print_csv(stdout, json_object_get(result, member));
    else
        print_report(stdout, result);
}
