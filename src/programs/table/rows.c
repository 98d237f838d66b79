#include "table/rows.h"

#include "table/cell.h"
#include "terminal/message.h"

#include <math.h>
#include <unistd.h>

static void *try_resize(const row_store *r, void *old, double bytes, GError **error)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    void *block = bytes < memory ? g_try_realloc(old, (size_t)bytes + 1) : NULL;
    if (!block)
        fail(error,
             "%s needs %.0f bytes of memory, which is more than there is to be had of the "
             "machine's %.0f",
             r->name, bytes, memory);
    return block;
}

void *rows_allocate(row_store *r, double count, size_t size, GError **error)
{
    void *block = try_resize(r, NULL, count * (double)size, error);
    g_ptr_array_add(r->memory, block);
    return block;
}

static const char *const TOTALS[] = {"total", "totals", "total:",  "grand total",
                                     "sum",   "mean",   "average", NULL};

/* A large block grows by remapping, so it is never copied and its unused end takes no memory. */
bool read_values(row_store *r, table *t, const plan *p, GError **error)
{
    int64_t capacity = 0, width = p->fields->len;
    for (; table_next(t, error); r->count++) {
        if (r->count == capacity) {
            capacity += capacity / 2 + 16;
            double *larger =
                try_resize(r, r->values, (double)(capacity * width) * sizeof *larger, error);
            if (!larger)
                break;
            r->values = larger;
        }
        if (!plan_read_row(p, t, r->values + r->count * width, error))
            break;
        if (t->dialect.columns->kind != NUMBERS && is_among(t->row.items[0], TOTALS))
            r->total_line = r->total_line ? -1 : t->line;
        lines_add(&r->lines, t->line);
    }
    g_ptr_array_add(r->memory, r->values);
    g_ptr_array_add(r->memory, r->lines.words);
    return !*error && (r->count > 0 || fail(error, "%s has no rows", r->name));
}

/* Whether the first or the last row has a label, and in every column of numbers the sum of the
 * others, to the few digits that a report might print. */
static bool sums_up(const row_store *r, const dialect *d, const plan *p, int64_t row)
{
    int64_t width = p->fields->len, matched = 0;
    for (int64_t j = 0; j < width && r->count > 4 && d->columns->kind != NUMBERS; j++) {
        if (field_at(p, j)->words || field_at(p, j)->index < 0)
            continue;
        double own = r->values[row * width + j], sum = -own;
        for (int64_t i = 0; i < r->count; i++)
            sum += r->values[i * width + j];
        if (!(fabs(sum - own) <= 1e-4 * fabs(own)))
            return false;
        matched += own != 0;
    }
    return matched > 1;
}

static bool first_row_gives_size(const row_store *r, const dialect *d, const plan *p)
{
    const double size[] = {(double)r->count - 1, 2};
    int matched = 0;
    for (unsigned j = 0; j < p->fields->len && d->may_give_size && r->count > 4; j++)
        matched += field_at(p, j)->index >= 0 && r->values[j] == size[field_at(p, j)->index];
    return matched == d->width;
}

bool check_end_rows(const row_store *r, const dialect *d, const plan *p, GError **error)
{
    int64_t first_line = line_of_row(&r->lines, 0),
            last_line = line_of_row(&r->lines, r->count - 1);
    bool last = r->total_line == last_line || sums_up(r, d, p, r->count - 1);
    if (last || sums_up(r, d, p, 0))
        return fail_at(error, r->name, last ? last_line : first_line,
                       "the %s row seems to sum up the others; "
                       "delete it, or begin it with \"# \"",
                       last ? "last" : "first");
    return !first_row_gives_size(r, d, p) ||
           fail_at(error, r->name, first_line,
                   "the first row seems to give the table's size; "
                   "delete it, or use --header no if it is data");
}
