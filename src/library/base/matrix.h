/* The caller's strided matrices. */
#pragma once

#include "base/size.h"
#include "bendfit.h"

#include <string.h>

static inline double bf_at(const bendfit_matrix *matrix, int64_t row, int64_t column)
{
    return matrix->data[row * matrix->row_stride + column * matrix->column_stride];
}

static inline double *bf_place(const bendfit_buffer *buffer, int64_t row, int64_t column)
{
    return buffer->data + row * buffer->row_stride + column * buffer->column_stride;
}

static inline void bf_copy(bf_real *to, const bf_real *from, int64_t count)
{
    memcpy(to, from, (size_t)count * sizeof *to);
}

static inline void bf_zero(bf_real *values, int64_t count)
{
    memset(values, 0, (size_t)count * sizeof *values);
}

/* Copies a range of rows to consecutive rows `pitch` apart. */
void bf_read_rows(const bendfit_matrix *matrix, bf_range rows, double *to, int64_t pitch);

/* In rising order. */
void bf_sort(double *values, int64_t count);
