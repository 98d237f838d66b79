/* A target of classes. Its field has words, which are the names of the model's outputs. */
#pragma once

#include "table/plan.h"

/* Null if the targets are numbers. */
field *plan_classes(const plan *p);

/* Makes a target one of classes, of which it has none yet. */
void field_use_classes(field *f);

/* For sorting names: numbers come first, by size. */
int by_class(const void *left, const void *right);

/* Refuses new classes that are more likely to be amounts, or free text. */
bool check_classes(const table *t, const field *f, int64_t rows, GError **error);

/* Gives the one target of a loaded plan the model's classes. */
void take_classes(field *f, const bendfit_model *model);
