#include "model/complete.h"

#include "base/matrix.h"

bool bf_has_blank(const bendfit_matrix *matrix, int64_t row)
{
    for (int64_t j = 0; j < matrix->columns; j++)
        if (isnan(bf_at(matrix, row, j)))
            return true;
    return false;
}

static bool has_any_blank(const bendfit_matrix *matrix)
{
    for (int64_t i = 0; i < matrix->rows; i++)
        if (bf_has_blank(matrix, i))
            return true;
    return false;
}

bendfit_data bf_completed(bf_pool *pool, const bf_columns *columns, const bendfit_data *data,
                          bool fill)
{
    bendfit_data complete = *data;
    if (columns->blanks.markers == 0 && !(fill && has_any_blank(&data->x)))
        return complete;
    double *values = bf_doubles(pool, data->x.rows * columns->count);
    if (values)
        complete.x = bf_complete_rows(columns, &data->x, fill, values, columns->count);
    return complete;
}

static bendfit_matrix patched(bf_pool *pool, const bendfit_matrix *matrix)
{
    int64_t count = matrix->rows * matrix->columns;
    double *values = has_any_blank(matrix) ? bf_doubles(pool, count) : NULL;
    if (!values)
        return *matrix;
    bf_read_rows(matrix, (bf_range){.count = matrix->rows}, values, matrix->columns);
    for (int64_t j = 0; j < matrix->columns; j++) {
        double known = NAN;
        for (int64_t at = j; at < count && isnan(known); at += matrix->columns)
            known = values[at];
        for (int64_t at = j; at < count; at += matrix->columns)
            if (isnan(values[at]))
                values[at] = isnan(known) ? 1 : known;
    }
    return bendfit_rows(values, matrix->rows, matrix->columns);
}

bendfit_data bf_without_blanks(bf_pool *pool, const bendfit_data *data, bool drop)
{
    bendfit_data complete = *data;
    complete.x = patched(pool, &data->x);
    if (!drop)
        return complete;
    complete.y = patched(pool, &data->y);
    if (complete.x.data == data->x.data && complete.y.data == data->y.data)
        return complete;
    double *weights = bf_doubles(pool, data->x.rows);
    int64_t kept = 0;
    for (int64_t i = 0; weights && i < data->x.rows; i++)
        if (!bf_has_blank(&data->x, i) && !bf_has_blank(&data->y, i)) {
            weights[i] = data->weights ? data->weights[i] : 1;
            kept++;
        }
    if (kept == 0)
        bf_fail(pool->error, BENDFIT_ERROR_DATA, "every row has a NaN, and so was dropped");
    complete.weights = weights;
    return complete;
}
