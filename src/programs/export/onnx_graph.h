/* Builds an ONNX graph of doubles. Values are known by their names. */
#pragma once

#include "bendfit.h"

#include <glib.h>
#include <stdbool.h>

typedef enum element_type { INT32 = 6, BOOL = 9, DOUBLE = 11 } element_type;

typedef struct graph {
    GPtrArray *nodes, *tensors, *memory;
} graph;

/* The graph's input is "x". */
graph graph_new(void);

/* Makes `result` the output "y", writes the model, and frees the graph. */
void graph_write(graph *g, char *result, const bendfit_model *source, const char *name, FILE *out);

/* With no columns it is a vector, and with no rows either a scalar. */
char *graph_doubles(graph *g, const double *values, int64_t rows, int64_t columns);
char *graph_scalar(graph *g, double value);
char *graph_integers(graph *g, element_type type, const double *values, int64_t count);

/* The inputs end with null. Gather and Concat work along the columns. */
char *graph_node(graph *g, const char *operation, char *const *inputs);
#define NODE(g, operation, ...) graph_node(g, operation, (char *[]){__VA_ARGS__, NULL})
