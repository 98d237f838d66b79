/* A plan from the user's flags and from what the columns hold. */
#include "table/classes.h"
#include "table/column_list.h"
#include "table/identifier.h"
#include "table/plan.h"
#include "terminal/message.h"

enum {
    TARGETED = 1,
    WANTED = 2,
    IGNORED = 4,
    CATEGORY = 8,
    LOGARITHM = 16,
    WEIGHING = 32,
    GROUPING = 64,
    DERIVED = 128
};
enum { MAX_LAGS = 10000 };

/* Marks the columns that a flag lists, and appends each of them once to `order`, if given. */
static void mark(const dialect *d, const char *flag, char *const *values, int *marks, int bit,
                 GArray *order, GError **error)
{
    g_autoptr(GArray) listed = read_column_list(d, flag, values, error);
    for (unsigned i = 0; i < listed->len; i++) {
        int index = g_array_index(listed, int, i);
        if (order && !(marks[index] & bit))
            g_array_append_val(order, index);
        marks[index] |= bit;
    }
}

static const char *const KIND_NAMES[] = {
    [NUMBERS] = "numbers", [TEXT] = "text",           [DATES] = "dates",
    [TIMES] = "times",     [ROW_NAMES] = "row names", [NOTHING] = "empty"};

static bool add_classes(plan *p, const table_column *c, int index, int marks, GError **error)
{
    field *f = plan_add(p, c->name, TARGET, index);
    field_use_classes(f);
    f->literal = marks & CATEGORY;
    if (marks & LOGARITHM)
        return misuse(error, "--log: \"%s\" holds classes", c->name);
    return !p->lags ||
           misuse(error, "--lags needs a series of numbers, and \"%s\" holds classes", c->name);
}

static bool add_target(plan *p, const dialect *d, int index, int marks, const char *loss,
                       GError **error)
{
    const table_column *c = &d->columns[index];
    if (marks & (WANTED | IGNORED | WEIGHING | GROUPING))
        return misuse(error, "the target \"%s\" cannot have another role too", c->name);
    bool named = loss && g_ascii_strcasecmp(loss, "cross-entropy") == 0;
    if (loss && !named && (marks & CATEGORY || c->kind == TEXT))
        return misuse(error, "the target \"%s\" holds text or classes, and --loss %s needs numbers",
                      c->name, loss);
    if (c->with_unit && !named && !(marks & CATEGORY))
        return fail(error,
                    "%s: the target \"%s\" holds numbers with a sign or a unit, such as \"%s\"; "
                    "save them as plain numbers or, if they are classes, add --loss cross-entropy",
                    d->name, c->name, c->with_unit);
    if (c->kind == TEXT || ((named || marks & CATEGORY) && c->kind == NUMBERS))
        return add_classes(p, c, index, marks, error);
    if (c->kind != NUMBERS && c->kind != ROW_NAMES)
        return fail(error,
                    "%s: the target \"%s\" is %s, and bendfit predicts numbers or classes; name "
                    "another column with --target",
                    d->name, c->name, KIND_NAMES[c->kind]);
    plan_add(p, c->name, TARGET, index)->logarithm = marks & LOGARITHM;
    return true;
}

static bool add_input(plan *p, const dialect *d, int index, int marks, GError **error)
{
    const table_column *c = &d->columns[index];
    bool asked = marks & (WANTED | CATEGORY), words = c->kind == TEXT || marks & CATEGORY;
    bool alone = c->numbered && d->width == 1 + plan_count(p, TARGET);
    if (!words && c->kind != NUMBERS && !((asked || alone) && c->kind == ROW_NAMES)) {
        plan_leave_out(p, c->name, KIND_NAMES[c->kind]);
        return !asked || misuse(error, "the input \"%s\" is %s, and not numbers", c->name,
                                KIND_NAMES[c->kind]);
    }
    if (words && marks & LOGARITHM)
        return misuse(error, "--log: \"%s\" holds categories", c->name);
    field *f = plan_add(p, c->name, INPUT, index);
    f->logarithm = marks & LOGARITHM;
    f->optional = words && !asked;
    f->may_identify = !asked && !words && !f->logarithm && names_an_identifier(c->name);
    f->literal = marks & CATEGORY && c->kind == TEXT;
    if (words)
        field_use_words(f);
    return true;
}

static bool add_derivative(plan *p, const dialect *d, int index, int marks, GError **error)
{
    const table_column *c = &d->columns[index];
    if (marks != DERIVED)
        return misuse(error, "the derivative \"%s\" cannot have another role too", c->name);
    plan_add(p, c->name, DERIVATIVE, index);
    return true;
}

static void add_other(plan *p, const dialect *d, int index, int marks, const column_flags *flags,
                      GError **error)
{
    const table_column *c = &d->columns[index];
    bool dates = c->kind == DATES || (c->calendar && c->trend);
    field_role clock = dates ? DATE : TIME;
    if (marks & WEIGHING)
        plan_add(p, c->name, WEIGHT, index);
    if (marks & GROUPING)
        plan_add(p, c->name, GROUP, index);
    if (marks & (TARGETED | IGNORED | WANTED | WEIGHING | GROUPING | DERIVED))
        return;
    if (flags->lags && (dates || c->kind == TIMES) && plan_find(p, clock) < 0)
        plan_add(p, c->name, clock, index);
    else if (flags->lags)
        plan_leave_out(p, c->name, "not the series");
    else if (!flags->inputs)
        add_input(p, d, index, marks, error);
}

/* The last column that has no other role; for a series, the last with numbers. */
static int default_target(const dialect *d, const int *marks, bool series)
{
    int index = d->width - 1;
    while (index > 0 &&
           (marks[index] & ~LOGARITHM || (series && d->columns[index].kind != NUMBERS)))
        index--;
    return index;
}

static bool check_plan(const plan *p, const dialect *d, bool first_is_free, GError **error)
{
    for (unsigned i = 0; i < p->fields->len; i++)
        if (dialect_find(d, field_at(p, i)->name, error) < 0) /* then the name is repeated */
            return false;
    for (unsigned i = 0; i < p->fields->len && plan_count(p, TARGET) > 1; i++)
        if (field_at(p, i)->role == TARGET && field_at(p, i)->words)
            return misuse(error, "\"%s\" holds classes, so it must be the only target",
                          field_at(p, i)->name);
    if (p->lags && (plan_count(p, TARGET) > 1 ||
                    plan_count(p, INPUT) + plan_count(p, GROUP) + plan_count(p, DERIVATIVE) > 0))
        return misuse(error, "--lags predicts one column from its own past, without --inputs, "
                             "--group or --derivatives");
    if (p->lags && plan_find(p, DATE) < 0 && first_is_free && d->columns->trend < 0)
        return fail(error,
                    "%s: the column \"%s\" runs backwards, and is not dates that bendfit can "
                    "read; put the oldest row first, or --ignore the column if it is",
                    d->name, d->columns->name);
    if (p->lags && first_is_free && d->may_be_one_column && d->columns->trend == 0)
        return fail(error,
                    "%s: each row is one number with a decimal comma, or two numbers; use "
                    "--decimal , for one, or --separator , for two",
                    d->name);
    if (plan_count(p, WEIGHT) > 1 || plan_count(p, GROUP) > 1)
        return misuse(error, "--weight and --group each take one column");
    return !*error;
}

plan *plan_choose(const dialect *d, const column_flags *flags, GError **error)
{
    g_autoptr(plan) p = plan_new();
    g_autofree int *marks = g_new0(int, d->width);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) derivatives = g_array_new(FALSE, FALSE, sizeof(int));
    p->averages = true;
    p->lags = flags->lags;
    p->named = d->has_header;
    p->first_width = d->width;
    p->date_order = g_strdup(flags->date_order);
    if (flags->lags < 0 || flags->lags > MAX_LAGS)
        misuse(error, "--lags takes a number from 1 to %d", MAX_LAGS);
    mark(d, "--target", flags->targets, marks, TARGETED, targets, error);
    mark(d, "--inputs", flags->inputs, marks, WANTED, inputs, error);
    mark(d, "--ignore", flags->ignored, marks, IGNORED, NULL, error);
    mark(d, "--categories", flags->categories, marks, CATEGORY, NULL, error);
    mark(d, "--log", flags->logarithms, marks, LOGARITHM, NULL, error);
    mark(d, "--weight", (char *[]){flags->weight, NULL}, marks, WEIGHING, NULL, error);
    mark(d, "--group", (char *[]){flags->group, NULL}, marks, GROUPING, NULL, error);
    mark(d, "--derivatives", flags->derivatives, marks, DERIVED, derivatives, error);
    if (targets->len == 0) {
        int index = default_target(d, marks, flags->lags > 0);
        g_array_append_val(targets, index);
        marks[index] |= TARGETED;
    }
    const int *targeted = (void *)targets->data, *wanted = (void *)inputs->data,
              *derived = (void *)derivatives->data;
    for (unsigned i = 0; i < targets->len; i++)
        add_target(p, d, targeted[i], marks[targeted[i]], flags->loss, error);
    for (unsigned i = 0; i < inputs->len; i++)
        if (!(marks[wanted[i]] & IGNORED))
            add_input(p, d, wanted[i], marks[wanted[i]], error);
    for (unsigned i = 0; i < derivatives->len; i++)
        add_derivative(p, d, derived[i], marks[derived[i]], error);
    for (int j = 0; j < d->width; j++)
        add_other(p, d, j, marks[j], flags, error);
    return !*error && check_plan(p, d, marks[0] == 0, error) ? g_steal_pointer(&p) : NULL;
}
