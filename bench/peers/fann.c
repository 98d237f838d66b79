/* fann train|predict ROWS,INPUTS,UNITS,BATCH,SOLVER ...
 *
 * Prints FANN's rows a second for each shape, as a JSON list. It trains a row at a time or on all
 * rows, and has no other batch size, and no Adam. It is built once for each precision. */
#ifdef SINGLE
#include <floatfann.h>
#else
#include <doublefann.h>
#endif

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 5 };

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double rows_a_second(struct fann *net, struct fann_train_data *data, int train)
{
    double started = seconds(), rows = 0;
    while (seconds() < started + 0.1) {
        for (unsigned pass = 0; pass < 1 + 2000 / data->num_data; pass++) {
            if (train)
                fann_train_epoch(net, data);
            for (unsigned i = 0; !train && i < data->num_data; i++)
                fann_run(net, data->input[i]);
            rows += data->num_data;
        }
    }
    return rows / (seconds() - started);
}

static void time_shape(int train, unsigned rows, unsigned inputs, unsigned units, unsigned batch)
{
    struct fann *net = fann_create_standard(3, inputs, units, 1);
    struct fann_train_data *data = fann_create_train(rows, inputs, 1);
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_LINEAR);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_training_algorithm(net, batch == 1 ? FANN_TRAIN_INCREMENTAL : FANN_TRAIN_BATCH);
    fann_set_learning_rate(net, 1e-3F);
    for (unsigned i = 0; i < rows; i++) {
        for (unsigned j = 0; j < inputs; j++)
            data->input[i][j] = 3.4 * drand48() - 1.7;
        data->output[i][0] = sin(1.5 * data->input[i][0]);
    }
    double best = 0;
    for (int sample = 0; sample < SAMPLES; sample++)
        best = fmax(best, rows_a_second(net, data, train));
    printf("%g", best);
    fann_destroy_train(data);
    fann_destroy(net);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        unsigned sizes[4];
        char *at = argv[i];
        for (int k = 0; k < 4; k++, at += *at == ',')
            sizes[k] = (unsigned)strtoul(at, &at, 10);
        int train = strcmp(argv[1], "train") == 0;
        printf(i == 2 ? "[" : ", ");
        if (strstr(argv[i], "adam") || (train && sizes[3] != 1 && sizes[3] != sizes[0]))
            printf("null");
        else
            time_shape(train, sizes[0], sizes[1], sizes[2], sizes[3]);
    }
    puts("]");
    return 0;
}
