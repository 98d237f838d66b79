/* A target of classes. Its field has words, which are the names of the model's outputs. */
#pragma once

#include "table/plan.h"

/* Null if the targets are numbers. */
field *plan_classes(const plan *p);

/* The place of the present row's class among the field's words; NaN if it is missing. */
bool read_class(field *f, table *t, double *value, GError **error);

/* For sorting names: numbers come first, by size. */
int by_class(const void *left, const void *right);

/* Refuses new classes that are more likely to be amounts, or free text. */
bool check_classes(const table *t, const field *f, int64_t rows, GError **error);

/* Gives the one target of a loaded plan the model's classes. */
void take_classes(field *f, const bendfit_model *model);
