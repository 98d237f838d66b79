/* The command line. The library's option table gives most flags, and their help. */
#pragma once

#include "bendfit.h"

#include <glib.h>
#include <jansson.h>

/* Groups of flags that a command takes. */
enum {
    TABLE_FLAGS = 1,   /* how to read a file */
    COLUMN_FLAGS = 2,  /* which columns to use */
    FIT_FLAGS = 4,     /* all of the library's options */
    MACHINE_FLAGS = 8, /* of those, the threads and the instruction set */
    JSON_FLAG = 16,
    CSV_FLAG = 32,
    PLOT_FLAG = 64,
    FOLDS_FLAG = 128,
    VERBOSE_FLAG = 256,
    DERIVATIVES_FLAG = 512,
    INCOMPLETE_FLAG = 1024, /* of the library's options, what becomes of missing inputs */
    STUDY_FLAGS = TABLE_FLAGS | COLUMN_FLAGS | FIT_FLAGS | JSON_FLAG | CSV_FLAG | PLOT_FLAG |
                  FOLDS_FLAG | VERBOSE_FLAG,
};

enum { MAX_OPTIONS = 64 };

/* The user's word on how to read a table; each may be null. */
typedef struct table_flags {
    char *separator, *decimal, *header, *encoding;
    char **missing;
} table_flags;

/* The user's word on the columns; each may be null. */
typedef struct column_flags {
    char **targets, **derivatives, **inputs, **ignored, **categories, **logarithms;
    char *weight, *group, *date_order;
    int lags;
    const char *loss; /* says whether the target is classes */
} column_flags;

typedef struct arguments {
    char **operands;
    table_flags table;
    column_flags columns;
    char *options[MAX_OPTIONS]; /* by the library's index; null if not given */
    gboolean json, csv, verbose;
    char *plot;
    int folds;
} arguments;

typedef struct command {
    const char *name, *operands; /* operands: a word for each, [OPTIONAL] in brackets */
    const char *help;            /* a line that sums it up; then perhaps one of sample arguments */
    const GOptionEntry *flags;   /* its own; may be null */
    void (*run)(const arguments *args);
    int groups;
} command;

/* A program's whole main function. The list of commands ends with null. */
int run_program(const char *program, const char *summary, const command *const *commands, int argc,
                char **argv);

/* The place of a library option's value among the arguments. */
int option_index(const char *name);

/* Sets the options that were given, except those named in `skipped`, which may be null. */
void apply_options(bendfit_context *context, const arguments *args, const char *const *skipped);

/* Prints the result as --json asks, or as text; with --csv, only that member, a table. */
void print_result(const arguments *args, json_t *result, const char *member);

#define FLAG(name, letter, type, place, value, help) \
    {                                                \
        name, letter, 0, type, place, help, value    \
    }
#define COUNT_FLAG(name, place, help) FLAG(name, 0, G_OPTION_ARG_INT, place, "N", help)
#define NUMBER_FLAG(name, place, help) FLAG(name, 0, G_OPTION_ARG_DOUBLE, place, "X", help)
#define SWITCH_FLAG(name, place, help) FLAG(name, 0, G_OPTION_ARG_NONE, place, NULL, help)

/* GLib leaves text as it is only if it takes it for a file's name. */
#define TEXT_FLAG(name, letter, ...) FLAG(name, letter, G_OPTION_ARG_FILENAME, __VA_ARGS__)
#define LIST_FLAG(name, ...) FLAG(name, 0, G_OPTION_ARG_FILENAME_ARRAY, __VA_ARGS__)
