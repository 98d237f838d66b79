/* The naive reference: a network's forward pass, backward pass and update, a row at a time, in
 * plain loops over libm. It shares no code with the library, and has the same flat parameter
 * vector. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { REFERENCE_MAX_WIDTHS = 18 };

typedef struct reference {
    int layers;                           /* with the output layer */
    int64_t widths[REFERENCE_MAX_WIDTHS]; /* inputs, hidden layers, outputs */
    int activation;
    int64_t count, updates;
    double *parameters, *gradient, *mean, *square;
    double *values[REFERENCE_MAX_WIDTHS], *delta[REFERENCE_MAX_WIDTHS];
} reference;

/* Rows follow each other without gaps. */
typedef struct reference_data {
    const double *x, *y, *weights; /* weights may be null */
    int64_t rows;
} reference_data;

typedef struct reference_training {
    bool adam;
    double rate, momentum, l2;
    int64_t batch, epochs;
} reference_training;

/* With parameters of 0. Null for an unknown activation, or if there is no memory. */
reference *reference_new(const int64_t *widths, int count, const char *activation);
void reference_free(reference *net);

/* The outputs last until the next call. */
const double *reference_predict(reference *net, const double *x);

/* Returns the objective on all rows, and leaves its gradient in net->gradient. */
double reference_gradient(reference *net, const reference_data *data, double l2);

/* Without shuffling. */
void reference_train(reference *net, const reference_data *data,
                     const reference_training *training);
