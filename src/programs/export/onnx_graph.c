#include "export/onnx_graph.h"

#include "onnx.pb-c.h"
#include "terminal/message.h"

enum { IR_VERSION = 7, OPERATOR_SET = 13, ATTRIBUTE_INT = 2, INT32 = 6, BOOL = 9, DOUBLE = 11 };

graph graph_new(void)
{
    return (graph){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
}

static void *keep(graph *g, void *block)
{
    g_ptr_array_add(g->memory, block);
    return block;
}

static char *new_name(graph *g)
{
    return keep(g, g_strdup_printf("v%u", g->memory->len));
}

static Onnx__Tensor *add_tensor(graph *g, int type, int64_t rows, int64_t columns)
{
    Onnx__Tensor *tensor = keep(g, g_new(Onnx__Tensor, 1));
    onnx__tensor__init(tensor);
    tensor->name = new_name(g);
    tensor->has_data_type = true;
    tensor->data_type = type;
    tensor->n_dims = (rows > 0) + (columns > 0);
    tensor->dims = keep(g, g_memdup2((int64_t[]){rows, columns}, 2 * sizeof(int64_t)));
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

static char *integers(graph *g, int type, const double *values, int64_t count)
{
    Onnx__Tensor *tensor = add_tensor(g, type, count, 0);
    tensor->n_int32_data = (size_t)count;
    tensor->int32_data = keep(g, g_new(int32_t, count));
    for (int64_t i = 0; i < count; i++)
        tensor->int32_data[i] = (int32_t)values[i];
    return tensor->name;
}

char *graph_indices(graph *g, const double *values, int64_t count)
{
    return integers(g, INT32, values, count);
}

char *graph_flags(graph *g, const double *values, int64_t count)
{
    return integers(g, BOOL, values, count);
}

char *graph_node(graph *g, const char *operation, char *const *inputs)
{
    static Onnx__Attribute axis = {PROTOBUF_C_MESSAGE_INIT(&onnx__attribute__descriptor),
                                   "axis",
                                   true,
                                   1,
                                   true,
                                   ATTRIBUTE_INT};
    static Onnx__Attribute *along_columns[] = {&axis};
    Onnx__Node *node = keep(g, g_new(Onnx__Node, 1));
    onnx__node__init(node);
    node->op_type = (char *)operation;
    node->n_input = g_strv_length((char **)inputs);
    node->input = keep(g, g_memdup2(inputs, node->n_input * sizeof *inputs));
    node->n_output = 1;
    node->output = keep(g, g_new(char *, 1));
    node->n_attribute = strcmp(operation, "Gather") == 0 || strcmp(operation, "Concat") == 0;
    node->attribute = along_columns;
    g_ptr_array_add(g->nodes, node);
    return node->output[0] = new_name(g);
}

/* A matrix with any number of rows, whose description lists its columns. */
typedef struct port {
    Onnx__Value value, *list[1];
    Onnx__Type type;
    Onnx__TensorType tensor;
    Onnx__Shape shape;
    Onnx__Dimension rows, columns, *dimensions[2];
} port;

static Onnx__Value **describe_port(graph *g, const bendfit_model *source, char *name, int64_t first,
                                   int64_t count)
{
    GString *names = g_string_new(NULL);
    for (int64_t j = 0; j < count; j++) {
        g_autofree char *column = printable(bendfit_model_column(source, first + j)->name);
        g_string_append_printf(names, "%s\n", column);
    }
    port *p = keep(g, g_new(port, 1));
    *p = (port){
        ONNX__VALUE__INIT, {&p->value},           ONNX__TYPE__INIT,      ONNX__TENSOR_TYPE__INIT,
        ONNX__SHAPE__INIT, ONNX__DIMENSION__INIT, ONNX__DIMENSION__INIT, {&p->rows, &p->columns}};
    p->rows.dim_param = "rows";
    p->columns.has_dim_value = p->tensor.has_elem_type = true;
    p->columns.dim_value = count;
    p->shape.n_dim = 2;
    p->shape.dim = p->dimensions;
    p->tensor.elem_type = DOUBLE;
    p->tensor.shape = &p->shape;
    p->type.tensor_type = &p->tensor;
    p->value.name = name;
    p->value.type = &p->type;
    p->value.doc_string = keep(g, g_string_free(names, FALSE));
    return p->list;
}

void graph_write(graph *g, char *result, const bendfit_model *source, const char *name, FILE *out)
{
    bendfit_shape shape = bendfit_model_shape(source);
    NODE(g, "Identity", result);
    ((Onnx__Node *)g->nodes->pdata[g->nodes->len - 1])->output[0] = "y";
    Onnx__Graph whole = ONNX__GRAPH__INIT;
    whole.name = (char *)name;
    whole.n_node = g->nodes->len;
    whole.node = (Onnx__Node **)g->nodes->pdata;
    whole.n_initializer = g->tensors->len;
    whole.initializer = (Onnx__Tensor **)g->tensors->pdata;
    whole.n_input = whole.n_output = 1;
    whole.input = describe_port(g, source, "x", 0, shape.inputs);
    whole.output = describe_port(g, source, "y", shape.inputs, shape.outputs);

    Onnx__OperatorSet operators = {PROTOBUF_C_MESSAGE_INIT(&onnx__operator_set__descriptor), "",
                                   true, OPERATOR_SET};
    Onnx__Model model = {PROTOBUF_C_MESSAGE_INIT(&onnx__model__descriptor),
                         true,
                         IR_VERSION,
                         "bendfit",
                         (char *)bendfit_version(),
                         &whole,
                         1,
                         (Onnx__OperatorSet *[]){&operators}};
    uint8_t *bytes = keep(g, g_malloc(onnx__model__get_packed_size(&model)));
    fwrite(bytes, 1, onnx__model__pack(&model, bytes), out);
    g_ptr_array_unref(g->nodes);
    g_ptr_array_unref(g->tensors);
    g_ptr_array_unref(g->memory);
}
