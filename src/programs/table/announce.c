/* Tells the user how a table was read. */
#include "table/classes.h"
#include "table/dataset.h"
#include "terminal/message.h"
#include "terminal/words.h"

#include <math.h>

enum { LIST_WIDTH = 44, LINE_WIDTH = 160, MOST_NAMED_CATEGORIES = 2 };

static void add_read(GPtrArray *clauses, const table *t, const plan *p)
{
    int inputs = p->lags ? p->lags : plan_count(p, INPUT), targets = plan_count(p, TARGET);
    g_autoptr(GPtrArray) names = plan_short_names(p, TARGET);
    g_autofree char *list = list_briefly(names, LIST_WIDTH);
    add_item(clauses, "Read %" PRId64 " row%s from %s: %d %s%s, target%s %s", t->rows_read,
             plural(t->rows_read), t->name, inputs, p->lags ? "lag" : "input", plural(inputs),
             plural(targets), list);
}

static void add_categories(GPtrArray *clauses, const plan *p)
{
    g_autoptr(GPtrArray) each = new_list();
    for (unsigned i = 0; i < p->fields->len && field_at(p, i)->role == INPUT; i++) {
        const field *f = field_at(p, i);
        g_autofree char *name = short_name(f->name);
        if (f->words)
            add_item(each, "%s has %u categories", name, f->words->len);
    }
    if (each->len > MOST_NAMED_CATEGORIES)
        add_item(clauses, "%u inputs are categories", each->len);
    else
        g_ptr_array_extend_and_steal(clauses, g_steal_pointer(&each));
}

static void add_incomplete(GPtrArray *clauses, const plan *p, int64_t lost, int64_t filled,
                           const char *fate)
{
    g_autofree char *missing = plan_describe_missing(p, LIST_WIDTH);
    g_autofree char *unseen = plan_describe_unseen(p, LIST_WIDTH);
    g_autoptr(GString) text = g_string_new(NULL);
    if (filled > 0)
        g_string_append_printf(text, "filled %" PRId64 " row%s%s", filled, plural(filled),
                               lost > 0 ? " and " : "");
    if (lost > 0)
        g_string_append_printf(text, "%s %" PRId64 " row%s", fate, lost, plural(lost));
    if (*missing)
        g_string_append_printf(text, " with missing cells (%s)", missing);
    if (*unseen)
        g_string_append_printf(text, " %s new or rare categories (%s)", *missing ? "or" : "with",
                               unseen);
    if (filled + lost > 0)
        add_item(clauses, "%s", text->str);
}

/* A clause that would make the line too long begins a new sentence. */
static void note_clauses(const GPtrArray *clauses)
{
    g_autoptr(GString) line = g_string_new(clauses->pdata[0]);
    for (unsigned i = 1; i < clauses->len; i++) {
        const char *clause = clauses->pdata[i];
        if (line->len + strlen(clause) <= LINE_WIDTH) {
            g_string_append_printf(line, "; %s", clause);
        } else {
            note("%s.", line->str);
            g_string_printf(line, "Also: %s", clause);
        }
    }
    note("%s.", line->str);
}

void announce_table(const table *t, const plan *p, int64_t used, int64_t filled, const char *fate)
{
    g_autoptr(GPtrArray) clauses = new_list();
    g_autofree char *left_out = list_briefly(p->left_out, LIST_WIDTH);
    add_read(clauses, t, p);
    if (plan_classes(p))
        add_item(clauses, "%u classes", plan_classes(p)->words->len);
    add_categories(clauses, p);
    if (!t->dialect.has_header && !t->array.data)
        add_item(clauses, "no header");
    if (t->skipped_lines > 0)
        add_item(clauses, "skipped %" PRId64 " line%s of titles, units or comments",
                 t->skipped_lines, plural(t->skipped_lines));
    if (t->empty_rows > 0)
        add_item(clauses, "skipped %" PRId64 " empty row%s", t->empty_rows, plural(t->empty_rows));
    if (*left_out)
        add_item(clauses, "left out %s", left_out);
    add_incomplete(clauses, p, t->rows_read - used, filled, fate);
    note_clauses(clauses);
}

/* A round negative number, far below all other values and repeated, usually marks missing ones.
 * It may be too common for a fit to take it for a wild cell. */
static double suspect_code(const bendfit_matrix *m, int64_t j)
{
    double least = INFINITY, second = INFINITY;
    int64_t count = 0, stride = 1 + m->rows / 20000;
    for (int64_t i = 0; i < m->rows; i += stride) {
        double value = m->data[i * m->row_stride + j * m->column_stride];
        if (isnan(value))
            continue;
        second = value == least ? second : MIN(second, MAX(value, least));
        count = value < least ? 1 : count + (value == least);
        least = MIN(least, value);
    }
    return least <= -99 && least == floor(least) && count >= 3 && second > least / 4 &&
                   isfinite(second)
               ? least
               : NAN;
}

void dataset_announce(const dataset *d)
{
    announce_table(d->table, d->plan, d->plan->lags ? d->series.count : d->data.x.rows, d->filled,
                   "left out");
    for (int64_t j = MIN(d->data.x.columns, 100); j >= 0; j--) {
        bool target = j == MIN(d->data.x.columns, 100);
        double code = suspect_code(target ? &d->data.y : &d->data.x, target ? 0 : j);
        if (!isnan(code)) {
            note("%s is often %g, far below its other values; if that marks a missing value, add "
                 "--missing %g.",
                 target ? d->data.output_names[0] : d->data.input_names[j], code, code);
            break;
        }
    }
}
