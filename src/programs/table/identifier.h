/* Columns that only tell rows apart. A model would learn the file's order from one, and fail on
 * new rows. Both the name and the values must say so: a step has such values, and nitric oxide or
 * a refractive index such a name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool names_an_identifier(const char *name);

/* Whether they are distinct whole numbers, none negative. NaN is passed over. */
bool values_identify(const double *values, int64_t count, int64_t stride);
