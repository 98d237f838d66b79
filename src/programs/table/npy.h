/* NumPy's .npy files, mapped into memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct npy_array {
    GMappedFile *file; /* the caller releases it */
    const char *data;
    int64_t rows, columns, row_stride, column_stride; /* strides count elements */
    char kind;                                        /* NumPy's: f, i, u or b */
    int bytes;
    bool swapped;
} npy_array;

/* Looks at the first bytes without consuming them, so a pipe is never one. */
bool is_npy(int descriptor);

bool npy_map(npy_array *array, int descriptor, const char *name, GError **error);
double npy_at(const npy_array *array, int64_t row, int64_t column);

/* Whether the elements are aligned doubles in this machine's byte order. */
bool npy_holds_doubles(const npy_array *array);
