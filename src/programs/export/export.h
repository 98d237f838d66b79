/* Writers of a model in other languages. All walk one description: columns, a core that is a sum of
 * members, and the link. They keep the model's own scaled arithmetic, since folding the scaling
 * into the weights would lose digits on data far from 0. */
#pragma once

#include "export/onnx_graph.h"

typedef enum constant_kind { SIZE, INTEGERS, REALS } constant_kind;

/* A size has one value. */
typedef struct constant {
    const char *name;
    constant_kind kind;
    int64_t count;
    double values[];
} constant;

typedef struct member {
    const struct family *family;
    bendfit_shape shape;
    const char *formula;  /* its activation or basis; may be null */
    GPtrArray *constants; /* its family's, and "theta": the parameters, with its share folded in */
} member;

typedef struct family {
    const char *name; /* also that of its section in each template */
    /* Sets the formula and adds constants. Returns how many terms each output is the sum of. */
    int64_t (*describe)(member *m, const bendfit_model *model);
    char *(*add_to_graph)(graph *g, const member *m, char *inputs);
} family;

typedef struct exported {
    const char *name; /* an identifier */
    const bendfit_model *model;
    int64_t inputs, outputs, member_count;
    GPtrArray *columns; /* constants: the scaling and the link */
    member *members;
} exported;

typedef struct exporter {
    const char *name, *suffix;
    void (*write)(FILE *out, const exported *e);
} exporter;

extern const exporter c_exporter, fortran_exporter, onnx_exporter;

/* description.c */
void export_model(FILE *out, const exporter *writer, const bendfit_model *model, const char *name);

/* onnx.c */
char *onnx_network(graph *g, const member *m, char *x);
char *onnx_linear(graph *g, const member *m, char *u);
char *onnx_kernel(graph *g, const member *m, char *u);
