#include "model/columns.h"

#include "base/matrix.h"

void bf_seal_columns(bf_columns *columns)
{
    columns->logarithms = false;
    for (int64_t j = 0; j < columns->count; j++) {
        columns->shifts[j] = columns->each[j].shift;
        columns->factors[j] = bf_factor(&columns->each[j]);
        columns->logarithms |= columns->each[j].logarithm;
    }
}

bendfit_matrix bf_complete_rows(const bf_columns *columns, const bendfit_matrix *x, bool fill,
                                double *values, int64_t pitch)
{
    bf_read_rows(x, (bf_range){.count = x->rows}, values, pitch);
    for (int64_t i = 0; (fill || columns->blanks.markers > 0) && i < x->rows; i++)
        bf_complete_row(&columns->blanks, x->columns, fill, values + i * pitch);
    return (bendfit_matrix){.data = values,
                            .rows = x->rows,
                            .columns = columns->count,
                            .row_stride = pitch,
                            .column_stride = 1};
}

bool bf_scale_inputs(const bf_kernels *kernels, const bf_columns *columns, bendfit_matrix x,
                     bool fill, double *u, int64_t pitch)
{
    /* Most rows can be scaled where they lie, and only a blank brings them back for a copy. */
    if (x.column_stride == 1 && !columns->logarithms && columns->blanks.markers == 0 &&
        kernels->scale(x.data, x.row_stride, x.rows, x.columns, columns->shifts, columns->factors,
                       BF_LARGEST, u, pitch))
        return true;
    x = bf_complete_rows(columns, &x, fill, u, pitch);
    for (int64_t j = 0; columns->logarithms && j < x.columns; j++)
        for (int64_t i = 0; columns->each[j].logarithm && i < x.rows; i++)
            u[i * pitch + j] = bf_logged(&columns->each[j], u[i * pitch + j]);
    return kernels->scale(u, pitch, x.rows, x.columns, columns->shifts, columns->factors,
                          BF_LARGEST, u, pitch);
}

bool bf_refuse_inputs(bf_error *error, const bf_columns *columns, const bendfit_matrix *x,
                      bool fill)
{
    for (int64_t at = 0; at < x->rows * x->columns && bf_ok(error); at++) {
        int64_t i = at / x->columns, j = at % x->columns;
        double value = bf_at(x, i, j);
        if (!fill || !isnan(value))
            bf_check_value(error, i, &columns->each[j], value);
        else if (columns->blanks.fills)
            bf_check_value(error, i, &columns->each[j], columns->blanks.fills[j]);
        else
            bf_fail(error, BENDFIT_ERROR_DATA,
                    "row %lld, column \"%s\": this model cannot fill a NaN; fit it with the option "
                    "\"incomplete\" set to \"fill\"",
                    (long long)i + 1, columns->each[j].name);
    }
    return false;
}

double bf_distance_outside(const bf_columns *columns, const double *x, int64_t stride)
{
    double squares = 0;
    for (int64_t j = 0; j < bf_user_inputs(columns); j++) {
        const bendfit_column *column = &columns->each[j];
        double value = x[j * stride], low = column->low, high = column->high;
        if ((value >= low && value <= high) || (isnan(value) && columns->blanks.fills))
            continue;
        double beyond = bf_logged(column, value) - bf_logged(column, value < low ? low : high);
        double side = bf_logged(column, high) - bf_logged(column, low);
        /* Of a column that never varied, the data says nothing at any other value. */
        squares += column->scale > 0 && side > 0 ? beyond / side * (beyond / side) : 1;
    }
    return sqrt(squares);
}

json_t *bf_encode_columns(const bendfit_column *column, int64_t count)
{
    json_t *array = json_array();
    for (; count > 0; count--, column++)
        array =
            bf_json_append(array, json_pack("{ss sb sf sf so so so*}", "name", column->name, "log",
                                            column->logarithm, "shift", column->shift, "scale",
                                            column->scale, "low", bf_json_number(column->low),
                                            "high", bf_json_number(column->high), "floor",
                                            column->floor > 0 ? json_real(column->floor) : NULL));
    return array;
}

void bf_decode_columns(bf_pool *pool, const json_t *array, const char *key, bendfit_column *column)
{
    for (size_t j = 0; j < json_array_size(array); j++, column++) {
        const char *name = NULL;
        json_t *low = NULL, *high = NULL;
        if (!bf_json_unpack(pool->error, json_array_get(array, j), key, "{ss sb sF sF so so s?F}",
                            "name", &name, "log", &column->logarithm, "shift", &column->shift,
                            "scale", &column->scale, "low", &low, "high", &high, "floor",
                            &column->floor))
            return;
        column->name = bf_copy_text(pool, name);
        column->low = json_is_number(low) ? json_number_value(low) : -INFINITY;
        column->high = json_is_number(high) ? json_number_value(high) : INFINITY;
        if (column->scale < 0 || column->floor < 0 || !isfinite(bf_factor(column)) ||
            column->low > column->high)
            bf_damaged(pool->error, key, "has an impossible scale or range");
    }
}
