#include "export/onnx_graph.h"

#include "onnx.pb-c.h"
#include "terminal/message.h"

enum { IR_VERSION = 7, OPERATOR_SET = 13, ATTRIBUTE_INT = 2 };

graph graph_new(void)
{
    return (graph){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
}

static void *keep(graph *g, void *block)
{
    g_ptr_array_add(g->memory, block);
    return block;
}

/* Both last as long as the graph. */
#define COPY(g, ...) keep(g, g_memdup2(&(__VA_ARGS__), sizeof(__VA_ARGS__)))
#define MESSAGE(g, type, name, ...) \
    COPY(g, (Onnx__##type){PROTOBUF_C_MESSAGE_INIT(&onnx__##name##__descriptor), __VA_ARGS__})

static char *new_name(graph *g)
{
    return keep(g, g_strdup_printf("v%u", g->memory->len));
}

static Onnx__Tensor *add_tensor(graph *g, element_type type, int64_t rows, int64_t columns)
{
    char *name = new_name(g);
    Onnx__Tensor *tensor =
        MESSAGE(g, Tensor, tensor, .name = name, .data_type = type,
                .n_dims = (rows > 0) + (columns > 0), .dims = COPY(g, (int64_t[]){rows, columns}));
    g_ptr_array_add(g->tensors, tensor);
    return tensor;
}

char *graph_doubles(graph *g, const double *values, int64_t rows, int64_t columns)
{
    Onnx__Tensor *tensor = add_tensor(g, DOUBLE, rows, columns);
    tensor->n_double_data = (size_t)(MAX(rows, 1) * MAX(columns, 1));
    tensor->double_data = keep(g, g_memdup2(values, tensor->n_double_data * sizeof *values));
    return tensor->name;
}

char *graph_scalar(graph *g, double value)
{
    return graph_doubles(g, &value, 0, 0);
}

char *graph_integers(graph *g, element_type type, const double *values, int64_t count)
{
    Onnx__Tensor *tensor = add_tensor(g, type, count, 0);
    tensor->n_int32_data = (size_t)count;
    tensor->int32_data = keep(g, g_new(int32_t, count));
    for (int64_t i = 0; i < count; i++)
        tensor->int32_data[i] = (int32_t)values[i];
    return tensor->name;
}

char *graph_node(graph *g, const char *operation, char *const *inputs)
{
    Onnx__Node *node = MESSAGE(g, Node, node, .op_type = (char *)operation, .n_output = 1);
    node->n_input = g_strv_length((char **)inputs);
    node->input = keep(g, g_memdup2(inputs, node->n_input * sizeof *inputs));
    if (strcmp(operation, "Gather") == 0 || strcmp(operation, "Concat") == 0) {
        void *axis =
            MESSAGE(g, Attribute, attribute, .name = "axis", .i = 1, .type = ATTRIBUTE_INT);
        node->n_attribute = 1;
        node->attribute = COPY(g, axis);
    }
    g_ptr_array_add(g->nodes, node);
    char *name = new_name(g);
    node->output = COPY(g, name);
    return name;
}

/* A list of one matrix with any number of rows, whose description names its columns. */
static Onnx__Value **describe_port(graph *g, const bendfit_model *source, char *name, int64_t first,
                                   int64_t count)
{
    GString *names = g_string_new(NULL);
    for (int64_t j = 0; j < count; j++) {
        g_autofree char *column = printable(bendfit_model_column(source, first + j)->name);
        g_string_append_printf(names, "%s\n", column);
    }
    void *sizes[] = {MESSAGE(g, Dimension, dimension, .dim_param = "rows"),
                     MESSAGE(g, Dimension, dimension, .has_dim_value = true, .dim_value = count)};
    void *shape = MESSAGE(g, Shape, shape, .n_dim = 2, .dim = COPY(g, sizes));
    void *tensor = MESSAGE(g, TensorType, tensor_type, .elem_type = DOUBLE, .shape = shape);
    void *type = MESSAGE(g, Type, type, .tensor_type = tensor);
    char *text = keep(g, g_string_free(names, FALSE));
    void *value = MESSAGE(g, Value, value, .name = name, .type = type, .doc_string = text);
    return COPY(g, value);
}

void graph_write(graph *g, char *result, const bendfit_model *source, const char *name, FILE *out)
{
    bendfit_shape shape = bendfit_model_shape(source);
    NODE(g, "Identity", result);
    ((Onnx__Node *)g->nodes->pdata[g->nodes->len - 1])->output[0] = "y";
    Onnx__Graph *whole = MESSAGE(g, Graph, graph, .name = (char *)name, .n_input = 1, .n_output = 1,
                                 .n_node = g->nodes->len, .node = (void *)g->nodes->pdata);
    whole->n_initializer = g->tensors->len;
    whole->initializer = (void *)g->tensors->pdata;
    whole->input = describe_port(g, source, "x", 0, shape.inputs);
    whole->output = describe_port(g, source, "y", shape.inputs, shape.outputs);
    void *operators = MESSAGE(g, OperatorSet, operator_set, .domain = "", .version = OPERATOR_SET);
    Onnx__Model *model =
        MESSAGE(g, Model, model, .ir_version = IR_VERSION, .graph = whole,
                .producer_name = "bendfit", .producer_version = (char *)bendfit_version(),
                .n_opset_import = 1, .opset_import = COPY(g, operators));
    uint8_t *bytes = keep(g, g_malloc(onnx__model__get_packed_size(model)));
    fwrite(bytes, 1, onnx__model__pack(model, bytes), out);
    g_ptr_array_unref(g->nodes);
    g_ptr_array_unref(g->tensors);
    g_ptr_array_unref(g->memory);
}
