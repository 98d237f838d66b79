/* Which columns of a table a model uses, and how they become numbers. The plan travels in the
 * model's metadata, so that new tables are read as the first one was. */
#pragma once

#include "table/table.h"

enum { MAX_CATEGORIES = 1000 };
enum { UNSEEN = -1 }; /* in a row, the number of a word that the model does not know */

/* What becomes of a row with a missing input, in the order of the values of --incomplete. */
typedef enum incomplete_rule { FILL, DROP, REFUSE } incomplete_rule;

typedef enum field_role { INPUT, TARGET, WEIGHT, GROUP, DATE, TIME, DERIVATIVE, ROLES } field_role;

typedef struct field {
    char *name;
    field_role role;
    int index;       /* in the table that is being read; -1 if it is not read */
    int first_index; /* in the table that the model was fitted to */
    /* For a target with words, which classes.h reads by rules of its own. */
    bool (*read_class)(struct field *f, table *t, double *value, GError **error);
    bool logarithm;
    GPtrArray *words; /* for text: the values, which a row holds as their numbers */
    GHashTable *codes;
    bool open;               /* new words may still be added */
    bool optional;           /* left out if it proves to be free text */
    bool may_identify;       /* left out if its values prove to be identifiers */
    bool literal;            /* "NA" is a word like any other */
    int64_t missing, unseen; /* cells */
} field;

typedef struct plan {
    GPtrArray *fields; /* in the order of their roles */
    int lags;
    bool named;      /* the first table had a header */
    int first_width; /* and this many columns */
    char *date_order;
    GPtrArray *left_out; /* each column's name, and why */
    incomplete_rule incomplete;
    bool averages; /* an unseen word gets the average effect; otherwise its cell is missing */
} plan;

/* Its references are counted, so that several datasets can share it. */
plan *plan_new(void);
void plan_release(plan *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan, plan_release)

static inline field *field_at(const plan *p, int64_t i)
{
    return p->fields->pdata[i];
}

/* How many of the model's inputs an input field gives. */
static inline int64_t field_inputs(const field *f)
{
    return f->words ? f->words->len - 1 : 1;
}

field *plan_add(plan *p, const char *name, field_role role, int index);
int plan_count(const plan *p, field_role role);

/* The position of the first field with this role, or -1. */
int plan_find(const plan *p, field_role role);

void field_use_words(field *f);
int field_add_word(field *f, const char *word);
int field_find_word(const field *f, const char *word); /* or UNSEEN */
void plan_leave_out(plan *p, const char *name, const char *reason);

/* For a new fit. */
plan *plan_choose(const dialect *d, const column_flags *flags, GError **error);

/* For a saved model, whether or not it has metadata. */
plan *plan_load(const bendfit_model *model, GError **error);
char *plan_save(const plan *p);

/* Whether a plan that was just chosen uses the same columns as a settled one. */
bool plan_agrees(const plan *chosen, const plan *settled);

/* Finds the fields with roles up to `last` in a table: by name or, without a header, by place. */
bool plan_bind(plan *p, const dialect *d, field_role last, GError **error);

/* One value for each field of the table's present row; NaN where it is missing. */
bool plan_read_row(const plan *p, table *t, double *values, GError **error);

/* What a row of such values needs. */
typedef enum row_state { WHOLE, FILLED, UNUSABLE } row_state;
row_state plan_judge_row(const plan *p, const double *values);

/* The fields with the most missing cells, or unseen words, and their counts, in about this width.
 */
char *plan_describe_missing(const plan *p, size_t width);
char *plan_describe_unseen(const plan *p, size_t width);

/* A list of the fields with this role, for people. */
GPtrArray *plan_short_names(const plan *p, field_role role);

/* The model's inputs. A category gives one for each of its values but the first, and they are
 * all NaN for a value that it does not have. */
char **plan_input_names(const plan *p);
void plan_expand(const plan *p, const double *values, double *inputs);
