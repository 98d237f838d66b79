/* The checks of arguments. */
#include "api/context.h"

bool bf_require_family(bendfit_context *context, const bendfit_model *model,
                       const bf_family *family)
{
    return bf_require(context, model, "the model") &&
           (model->core.family == family ||
            bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "this needs a %s model, not a %s one",
                    family->name, model->core.family->name));
}

/* Whether the strides give every element a place of its own. */
static bool distinct(const bendfit_matrix *m)
{
    double down = fabs((double)m->row_stride), across = fabs((double)m->column_stride);
    if (m->rows == 1 || m->columns == 1)
        return (m->rows == 1 || down > 0) && (m->columns == 1 || across > 0);
    return (across > 0 && down > across * (double)(m->columns - 1)) ||
           (down > 0 && across > down * (double)(m->rows - 1));
}

static bool check(bendfit_context *context, const char *name, const bendfit_matrix *m, int64_t rows,
                  int64_t columns, bool written)
{
    bf_error *error = &context->error;
    if (m->rows < 1 || m->columns < 1)
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT,
                       "%s has %lld rows and %lld columns; it is empty", name, (long long)m->rows,
                       (long long)m->columns);
    if (rows >= 0 && m->rows != rows)
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT, "%s has %lld rows, and needs %lld", name,
                       (long long)m->rows, (long long)rows);
    if (columns >= 0 && m->columns != columns)
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT, "%s has %lld columns, and needs %lld", name,
                       (long long)m->columns, (long long)columns);
    if (m->rows > BF_MAX_ROWS)
        return bf_fail(error, BENDFIT_ERROR_MEMORY, "%s has %lld rows, and the limit is %lld", name,
                       (long long)m->rows, (long long)BF_MAX_ROWS);
    double extent = (double)(m->rows - 1) * fabs((double)m->row_stride) +
                    (double)(m->columns - 1) * fabs((double)m->column_stride);
    /* An input may overlap itself, as the windows of a series do, but a stride of 0 is a mistake.
     */
    bool stalls = (m->rows > 1 && m->row_stride == 0) || (m->columns > 1 && m->column_stride == 0);
    if (extent > 0x1p56 || stalls || (written && !distinct(m)))
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT,
                       "%s has strides of %lld between rows and %lld between columns, which cannot "
                       "hold %lld x %lld values",
                       name, (long long)m->row_stride, (long long)m->column_stride,
                       (long long)m->rows, (long long)m->columns);
    return bf_require(context, m->data, name);
}

bool bf_check_matrix(bendfit_context *context, const char *name, const bendfit_matrix *matrix,
                     int64_t rows, int64_t columns)
{
    return check(context, name, matrix, rows, columns, false);
}

bool bf_check_buffer(bendfit_context *context, const char *name, const bendfit_buffer *b,
                     int64_t rows, int64_t columns)
{
    bendfit_matrix matrix = {b->data, b->rows, b->columns, b->row_stride, b->column_stride};
    return check(context, name, &matrix, rows, columns, true);
}

bool bf_check_data(bendfit_context *context, const bendfit_data *data, const bendfit_model *model,
                   bool may_be_empty)
{
    if (!bf_require(context, data, "the data"))
        return false;
    bendfit_matrix x = data->x, y = data->y;
    if (may_be_empty && context->processes.sum && x.rows == 0 && y.rows == 0) {
        static const double nothing = 0; /* one row that is never read; the columns still count */
        x = bendfit_rows(&nothing, 1, x.columns);
        y = bendfit_rows(&nothing, 1, y.columns);
    }
    return bf_check_matrix(context, "x", &x, -1, model ? bf_user_inputs(&model->columns) : -1) &&
           bf_check_matrix(context, "y", &y, x.rows,
                           !model                   ? -1
                           : model->link.classified ? 1
                                                    : model->outputs);
}
