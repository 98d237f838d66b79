#include "export/constants.h"

double *add_constant(GPtrArray *constants, const char *name, constant_kind kind, int64_t count)
{
    constant *c = g_malloc0(sizeof *c + (size_t)count * sizeof *c->values);
    *c = (constant){name, kind, count};
    g_ptr_array_add(constants, c);
    return c->values;
}

void add_size(GPtrArray *constants, const char *name, int64_t size)
{
    *add_constant(constants, name, SIZE, 1) = (double)size;
}

const double *values_of(const GPtrArray *constants, const char *name)
{
    constant **c = (constant **)constants->pdata;
    while (strcmp((*c)->name, name) != 0)
        c++;
    return (*c)->values;
}

int64_t size_of(const GPtrArray *constants, const char *name)
{
    return (int64_t)*values_of(constants, name);
}
