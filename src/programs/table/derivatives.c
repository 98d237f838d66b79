/* A table's columns of derivatives, in the library's order. A category has no derivatives, so its
 * inputs' columns may be left out. */
#include "table/dataset.h"
#include "terminal/message.h"
#include "terminal/words.h"

#include <math.h>

enum { LIST_WIDTH = 80 };

/* For each of the model's inputs. */
static bool *find_numeric(const plan *p, int64_t inputs)
{
    bool *numeric = g_new0(bool, inputs);
    for (int64_t i = 0, j = 0; field_at(p, i)->role == INPUT; i++) {
        const field *f = field_at(p, i);
        if (!f->words)
            numeric[j] = true;
        j += field_inputs(f);
    }
    return numeric;
}

static GPtrArray *list_needed(const plan *p, char **inputs, const bool *numeric)
{
    GPtrArray *needed = new_list();
    for (int k = plan_find(p, TARGET); field_at(p, k)->role == TARGET; k++)
        for (int j = 0; inputs[j]; j++)
            if (numeric[j])
                add_item(needed, "d%s/d%s", field_at(p, k)->name, inputs[j]);
    return needed;
}

bool take_derivatives(dataset *d, const double *values, char **inputs, GError **error)
{
    const plan *p = d->plan;
    int64_t rows = d->data.x.rows, width = d->data.x.columns * d->data.y.columns;
    int given = plan_count(p, DERIVATIVE), next = plan_find(p, DERIVATIVE);
    g_autofree bool *numeric = find_numeric(p, d->data.x.columns);
    g_autoptr(GPtrArray) needed = list_needed(p, inputs, numeric);
    g_autofree char *list = list_briefly(needed, LIST_WIDTH);
    if (given != width && given != (int)needed->len)
        return misuse(error, "--derivatives lists %d column%s, and needs %u, in this order: %s",
                      given, plural(given), needed->len, list);
    double *all = rows_allocate(&d->rows, (double)rows * (double)width, sizeof *all, error);
    const char **names = rows_allocate(&d->rows, (double)width, sizeof *names, error);
    for (int64_t at = 0; all && names && at < width; at++) {
        bool has_slope = numeric[at % d->data.x.columns];
        int source = given == width || has_slope ? next++ : -1;
        bool known = has_slope && field_at(p, source)->index >= 0;
        names[at] = known ? field_at(p, source)->name : NULL;
        for (int64_t i = 0; i < rows; i++)
            all[i * width + at] = known ? values[i * p->fields->len + source] : NAN;
    }
    d->derivatives = (bendfit_derivatives){bendfit_rows(all, rows, width), names};
    return !*error;
}
