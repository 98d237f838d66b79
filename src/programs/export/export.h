/* Writers of a model in other languages. All walk one description: columns, a core that is a sum of
 * members, and the link. They keep the model's own scaled arithmetic, since folding the scaling
 * into the weights would lose digits on data far from 0. */
#pragma once

#include "export/constants.h"
#include "export/onnx_graph.h"

typedef struct member {
    const struct family *family;
    bendfit_shape shape;  /* its inputs include the markers of blanks */
    const char *formula;  /* its activation or basis; may be null */
    GPtrArray *constants; /* its family's, and "theta": the parameters, with its share folded in */
} member;

/* A member as the templates of C and Fortran need it. */
typedef struct layout {
    const char *sections[8]; /* that it needs from a template, in order, and then null */
    const char *call;        /* the section that calls it */
    GPtrArray *constants;
    const double *bias; /* of each output; may be null */
    int64_t work;       /* the doubles that it needs for each row */
} layout;

typedef struct family {
    const char *name;
    /* Sets the formula and adds constants. Returns how many terms each output is the sum of. */
    int64_t (*describe)(member *m, const bendfit_model *model);
    char *(*add_to_graph)(graph *g, const member *m, char *inputs);
    void (*lay_out)(layout *l, const member *m);
} family;

typedef struct exported {
    const char *name; /* an identifier */
    const bendfit_model *model;
    int64_t inputs, outputs, member_count; /* the inputs include the markers */
    GPtrArray *columns;                    /* constants: the scaling and the link */
    member *members;
} exported;

typedef struct exporter {
    const char *name, *suffix;
    void (*write)(FILE *out, const exported *e);
} exporter;

extern const exporter c_exporter, fortran_exporter, onnx_exporter;

/* description.c */
void export_model(FILE *out, const exporter *writer, const bendfit_model *model, const char *name);

/* layout.c. The first fills in each member's layout, and returns the constants that they share. */
GPtrArray *lay_out_model(const exported *e, layout *members);
void lay_out_network(layout *l, const member *m);
void lay_out_linear(layout *l, const member *m);
void lay_out_kernel(layout *l, const member *m);

/* bends.c. A first layer reads features; the heights of the curves come before its weights. */
int64_t count_features(const bendfit_shape *s);
int64_t count_heights(const bendfit_shape *s);
bool share_bends(const bendfit_shape *a, const bendfit_shape *b); /* all but the heights */
void lay_out_bends(layout *l, const member *m);
char *onnx_bends(graph *g, const member *m, char *u);

/* class_names.c */
void name_classes_in_c(FILE *out, const exported *e);
void name_classes_in_fortran(FILE *out, const exported *e);

/* onnx.c */
char *onnx_network(graph *g, const member *m, char *x);
char *onnx_linear(graph *g, const member *m, char *u);
char *onnx_kernel(graph *g, const member *m, char *u);
