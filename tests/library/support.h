/* What the library's test suites share. Check runs each test in a process of its own. */
#pragma once

#include "bendfit.h"

#include <check.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each suite file defines this. */
void add_tests(TCase *tests);

extern const char *const ACTIVATIONS[6], *const INSTRUCTIONS[3];

/* The test's context. Its options are reset by `configure`. */
extern bendfit_context *context;

/* Sets options from a text like "solver=adam hidden=3". */
__attribute__((format(printf, 1, 2))) void configure(const char *format, ...);

#define OK(call) ck_assert_msg((call) == BENDFIT_OK, "%s: %s", #call, bendfit_error(context))
#define FAILS(call, status, words)                                                          \
    do {                                                                                    \
        ck_assert_int_eq(call, status);                                                     \
        ck_assert_msg(strstr(bendfit_error(context), words), "%s", bendfit_error(context)); \
    } while (0)

/* What these return lasts until the test ends. */
double *numbers(int64_t count);
bendfit_model *keep(bendfit_model *model);
bendfit_model *fit(const bendfit_data *data);
bendfit_model *fit_from(const bendfit_data *data, const bendfit_model *start);
bendfit_model *through_text(const bendfit_model *model);
double *parameters_of(const bendfit_model *model);
double *predict(const bendfit_model *model, bendfit_matrix x);

/* A seeded stream. */
void reseed(int seed);
double uniform(double low, double high);
double normal(void);
int64_t between(int64_t low, int64_t high);
double *random_numbers(int64_t count, double size);

/* Inputs uniform on [-1, 1], and one target. */
typedef double function(const double *x);
bendfit_data sample(int64_t rows, int64_t inputs, function *f, double noise);
double wave(const double *x);
double saddle(const double *x); /* of two inputs */

/* Inputs and targets uniform on [1, 2], the targets depending smoothly on the inputs. */
bendfit_data positive_table(int64_t rows, int64_t inputs, int64_t outputs);

double rmse(const bendfit_model *model, const bendfit_data *data);
double largest_gap(const double *a, const double *b, int64_t count);
bool same_parameters(const bendfit_model *a, const bendfit_model *b);

/* Option texts that give one model of each family, basis and activation, for three inputs. */
extern const char *const EVERY_MODEL[15];
