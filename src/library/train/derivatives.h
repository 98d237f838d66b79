/* The derivatives that the user gives, as the slopes of a fit's samples. */
#pragma once

#include "train/fit.h"

/* The first three pass a fit that has no derivatives. */

/* Refuses those that are infinite, or that the named model or solver cannot learn. */
bool bf_check_derivatives(const bf_fit *fit);

/* Sets the slopes, for the columns' present logarithms and scaling. False on an error. */
bool bf_read_slopes(bf_fit *fit);

/* The most that a derivative says a target, or its logarithm, changes over an input's range. */
double bf_largest_rise(const bf_fit *fit, int64_t target);

/* At a row of the samples: how far the user's value in a column moves for a scaled step of 1. */
double bf_unit_at(const bf_fit *fit, int64_t row, int64_t column);

/* Fails, because this column of the derivatives, or all of its target's, contradicts the values. */
bool bf_refuse_derivative(const bf_fit *fit, int64_t column, bool all, const char *evidence);
