#include "base/matrix.h"

#include <stdlib.h>

void bf_read_rows(const bendfit_matrix *matrix, bf_range rows, double *to, int64_t pitch)
{
    if (matrix->column_stride == 1 && matrix->columns > 3) {
        for (int64_t i = 0; i < rows.count; i++)
            bf_copy(to + i * pitch, matrix->data + (rows.first + i) * matrix->row_stride,
                    matrix->columns);
        return;
    }
    /* Down the columns, in strips short enough that the rows being written stay in cache. */
    enum { STRIP = 32 };
    for (int64_t top = 0; top < rows.count; top += STRIP)
        for (int64_t j = 0; j < matrix->columns; j++)
            for (int64_t i = top; i < bf_min(top + STRIP, rows.count); i++)
                to[i * pitch + j] = bf_at(matrix, rows.first + i, j);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void bf_sort(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
}
