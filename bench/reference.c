#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIGMOID, HARD_SIGMOID, TANH, RELU, SOFTPLUS, IDENTITY, ACTIVATIONS };
static const char *const NAMES[ACTIVATIONS] = {"sigmoid", "hard-sigmoid", "tanh",
                                               "relu",    "softplus",     "identity"};

reference *reference_new(const int64_t *widths, int count, const char *activation)
{
    reference shape = {.layers = count - 1};
    while (shape.activation < ACTIVATIONS && strcmp(activation, NAMES[shape.activation]) != 0)
        shape.activation++;
    int64_t units = 0;
    for (int l = 0; l < count; l++) {
        units += shape.widths[l] = widths[l];
        shape.count += l ? (widths[l - 1] + 1) * widths[l] : 0;
    }
    size_t doubles = (size_t)(4 * shape.count + 2 * units);
    reference *net =
        shape.activation < ACTIVATIONS ? calloc(1, sizeof *net + doubles * sizeof(double)) : NULL;
    if (!net)
        return NULL;
    *net = shape;
    net->parameters = (double *)(net + 1);
    net->gradient = net->parameters + net->count;
    net->mean = net->gradient + net->count;
    net->square = net->mean + net->count;
    for (int l = 0; l < count; l++) {
        net->values[l] = l ? net->delta[l - 1] + widths[l - 1] : net->square + net->count;
        net->delta[l] = net->values[l] + widths[l];
    }
    return net;
}

void reference_free(reference *net)
{
    free(net);
}

static double activate(int activation, double z)
{
    switch (activation) {
    case SIGMOID:
        return 1 / (1 + exp(-z));
    case HARD_SIGMOID:
        return z < -2 ? 0 : z > 2 ? 1 : z / 4 + 0.5;
    case TANH:
        return tanh(z);
    case RELU:
        return z > 0 ? z : 0;
    case SOFTPLUS:
        return z > 0 ? z + log1p(exp(-z)) : log1p(exp(z));
    default:
        return z;
    }
}

/* From the activation's value. */
static double slope(int activation, double a)
{
    switch (activation) {
    case SIGMOID:
        return a * (1 - a);
    case HARD_SIGMOID:
        return a > 0 && a < 1 ? 0.25 : 0;
    case TANH:
        return 1 - a * a;
    case RELU:
        return a > 0;
    case SOFTPLUS:
        return -expm1(-a);
    default:
        return 1;
    }
}

const double *reference_predict(reference *net, const double *x)
{
    const double *weights = net->parameters;
    memcpy(net->values[0], x, (size_t)net->widths[0] * sizeof *x);
    for (int l = 0; l < net->layers; l++) {
        int64_t inputs = net->widths[l], units = net->widths[l + 1];
        const double *in = net->values[l];
        double *restrict out = net->values[l + 1];
        for (int64_t j = 0; j < units; j++)
            out[j] = weights[inputs * units + j];
        for (int64_t i = 0; i < inputs; i++)
            for (int64_t j = 0; j < units; j++)
                out[j] += in[i] * weights[i * units + j];
        for (int64_t j = 0; l + 1 < net->layers && j < units; j++)
            out[j] = activate(net->activation, out[j]);
        weights += (inputs + 1) * units;
    }
    return net->values[net->layers];
}

/* Adds the gradient for the row last predicted, from the outputs' delta. */
static void backward(reference *net)
{
    int64_t offset = net->count;
    for (int l = net->layers - 1; l >= 0; l--) {
        int64_t inputs = net->widths[l], units = net->widths[l + 1];
        offset -= (inputs + 1) * units;
        const double *in = net->values[l], *delta = net->delta[l + 1],
                     *weights = net->parameters + offset;
        double *restrict gradient = net->gradient + offset;
        for (int64_t i = 0; i < inputs; i++)
            for (int64_t j = 0; j < units; j++)
                gradient[i * units + j] += in[i] * delta[j];
        for (int64_t j = 0; j < units; j++)
            gradient[inputs * units + j] += delta[j];
        for (int64_t i = 0; l > 0 && i < inputs; i++) {
            double sum = 0;
            for (int64_t j = 0; j < units; j++)
                sum += weights[i * units + j] * delta[j];
            net->delta[l][i] = sum * slope(net->activation, in[i]);
        }
    }
}

static double add_penalty(reference *net, double l2)
{
    double squares = 0;
    for (int64_t l = 0, at = 0; l2 > 0 && l < net->layers; l++) {
        for (int64_t end = at + net->widths[l] * net->widths[l + 1]; at < end; at++) {
            squares += net->parameters[at] * net->parameters[at];
            net->gradient[at] += 2 * l2 * net->parameters[at];
        }
        at += net->widths[l + 1];
    }
    return l2 * squares;
}

static double mean_weight(const reference_data *data)
{
    double sum = 0;
    for (int64_t i = 0; data->weights && i < data->rows; i++)
        sum += data->weights[i];
    return data->weights ? sum / (double)data->rows : 1;
}

static double batch_gradient(reference *net, const reference_data *data, int64_t first,
                             int64_t rows, double usual_weight, double l2)
{
    int64_t outputs = net->widths[net->layers];
    double loss = 0, divisor = (double)(rows * outputs) * usual_weight;
    memset(net->gradient, 0, (size_t)net->count * sizeof *net->gradient);
    for (int64_t i = first; i < first + rows; i++) {
        const double *predicted = reference_predict(net, data->x + i * net->widths[0]);
        double share = (data->weights ? data->weights[i] : 1) / divisor;
        for (int64_t k = 0; k < outputs; k++) {
            double residual = predicted[k] - data->y[i * outputs + k];
            loss += share * residual * residual;
            net->delta[net->layers][k] = 2 * share * residual;
        }
        backward(net);
    }
    return loss + add_penalty(net, l2);
}

double reference_gradient(reference *net, const reference_data *data, double l2)
{
    return batch_gradient(net, data, 0, data->rows, mean_weight(data), l2);
}

static void adam_update(reference *net, double rate)
{
    double first_weight = 1 - pow(0.9, (double)net->updates),
           square_weight = 1 - pow(0.999, (double)net->updates);
    for (int64_t i = 0; i < net->count; i++) {
        double g = net->gradient[i];
        net->mean[i] = 0.9 * net->mean[i] + 0.1 * g;
        net->square[i] = 0.999 * net->square[i] + 0.001 * g * g;
        net->parameters[i] -=
            rate * (net->mean[i] / first_weight) / (sqrt(net->square[i] / square_weight) + 1e-8);
    }
}

static void descent_update(reference *net, double rate, double momentum)
{
    for (int64_t i = 0; momentum > 0 && i < net->count; i++)
        net->gradient[i] = net->mean[i] = momentum * net->mean[i] + net->gradient[i];
    for (int64_t i = 0; i < net->count; i++)
        net->parameters[i] -= rate * net->gradient[i];
}

void reference_train(reference *net, const reference_data *data, const reference_training *training)
{
    double usual_weight = mean_weight(data);
    for (int64_t epoch = 0; epoch < training->epochs; epoch++)
        for (int64_t first = 0; first < data->rows; first += training->batch) {
            int64_t rows =
                data->rows - first < training->batch ? data->rows - first : training->batch;
            batch_gradient(net, data, first, rows, usual_weight, training->l2);
            net->updates++;
            if (training->adam)
                adam_update(net, training->rate);
            else
                descent_update(net, training->rate, training->momentum);
        }
}
