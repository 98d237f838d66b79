#include "terminal/statistics.h"

#include <stdlib.h>

int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, int64_t count, double fraction)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    double place = fraction * (double)(count - 1);
    int64_t below = (int64_t)place;
    double part = place - (double)below;
    return part > 0 ? (1 - part) * values[below] + part * values[below + 1] : values[below];
}
