/* Lists of named numbers, from which the writers take a model's values. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum constant_kind { SIZE, INTEGERS, REALS } constant_kind;

/* A size has one value. */
typedef struct constant {
    const char *name;
    constant_kind kind;
    int64_t count;
    double values[];
} constant;

/* Returns the values, which are zeros. The list must free its items with g_free. */
double *add_constant(GPtrArray *constants, const char *name, constant_kind kind, int64_t count);
void add_size(GPtrArray *constants, const char *name, int64_t size);

/* The name must be in the list. */
const double *values_of(const GPtrArray *constants, const char *name);
int64_t size_of(const GPtrArray *constants, const char *name);
