/* Tells the user how a table was read. */
#include "table/dataset.h"
#include "terminal/message.h"

#include <math.h>

void announce_table(const table *t, const plan *p, int64_t used, const char *fate)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int inputs = p->lags ? p->lags : plan_count(p, INPUT), targets = plan_count(p, TARGET);
    g_string_printf(text, "Read %" PRId64 " row%s from %s: %d %s%s, target%s ", t->rows_read,
                    plural(t->rows_read), t->name, inputs, p->lags ? "lag" : "input",
                    plural(inputs), plural(targets));
    for (int k = 0; k < MIN(targets, 10); k++)
        g_string_append_printf(text, "%s%s", k ? ", " : "",
                               field_at(p, plan_find(p, TARGET) + k)->name);
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->words && field_at(p, i)->role == INPUT)
            g_string_append_printf(text, "; %s has %u categories", field_at(p, i)->name,
                                   field_at(p, i)->words->len);
    if (!t->dialect.has_header && !t->array.data)
        g_string_append(text, "; no header");
    if (t->skipped_lines > 0)
        g_string_append_printf(text, "; skipped %" PRId64 " line%s of titles, units or comments",
                               t->skipped_lines, plural(t->skipped_lines));
    if (t->empty_rows > 0)
        g_string_append_printf(text, "; skipped %" PRId64 " empty row%s", t->empty_rows,
                               plural(t->empty_rows));
    if (p->left_out->len)
        g_string_append_printf(text, "; left out %s", p->left_out->str);
    if (used < t->rows_read) {
        g_string_append_printf(text, "; %s %" PRId64 " row%s with missing cells (", fate,
                               t->rows_read - used, plural(t->rows_read - used));
        plan_describe_missing(p, text);
        g_string_append_c(text, ')');
    }
    note("%s.", text->str);
}

/* A round negative number, far below all other values and repeated, usually marks missing ones. */
static double suspect_code(const bendfit_matrix *m, int64_t j)
{
    double least = INFINITY, second = INFINITY;
    int64_t count = 0, stride = 1 + m->rows / 20000;
    for (int64_t i = 0; i < m->rows; i += stride) {
        double value = m->data[i * m->row_stride + j * m->column_stride];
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
    announce_table(d->table, d->plan, d->plan->lags ? d->series.count : d->data.x.rows, "left out");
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
