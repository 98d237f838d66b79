/* Writers of a model in other languages. They keep the model's own scaled arithmetic, since folding
 * the scaling into the weights would lose digits on data far from 0. */
#pragma once

#include "bendfit.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct exported {
    const bendfit_model *model;
    bendfit_shape shape;
    const double *parameters;
    const char *name; /* an identifier */
} exported;

typedef struct exporter {
    const char *name, *suffix;
    void (*write)(FILE *out, const exported *e);
} exporter;

extern const exporter c_exporter, fortran_exporter, onnx_exporter;

/* arrays.c: the model as flat arrays of doubles. */

typedef enum column_part { LOGARITHM, SHIFT, SCALE, FACTOR, LOW, HIGH } column_part;

/* For the inputs and then the outputs. FACTOR is 1 / SCALE, or 0. */
GArray *column_array(const exported *e, column_part part);

/* A network's inputs, hidden widths and outputs. */
GArray *width_array(const exported *e);

/* A kernel model's centres, inputs x terms. */
GArray *centre_array(const exported *e);

/* A linear model's terms are products of entries in a table with, for each input, `functions` of
 * them; entry 0 is 1. This lists each term's `factors` entries. */
GArray *factor_array(const exported *e, int64_t *functions, int64_t *factors);

/* source.c: what C and Fortran share. */

typedef struct formula {
    const char *name, *text, *slope; /* for an activation: of z, and of its value a */
} formula;

typedef struct language {
    const char *comment; /* a format for one line */
    void (*constant)(FILE *out, const char *name, int64_t value);
    void (*array)(FILE *out, const char *name, const double *values, int64_t count, bool whole);
    /* Templates. @ stands for the model's name, $V and $S for a formula's text and slope. */
    const char *opening, *middle, *network, *linear, *kernel, *closing;
    const formula *formulas; /* for each activation and each basis, and for "powers" */
} language;

void write_source(FILE *out, const exported *e, const language *l);
