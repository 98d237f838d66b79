/* The "full" shape over MPI ranks of one thread each: prints million rows a second.
 *     mpiexec -n 2 build/bench/bendfit-bench-ranks */
#include "bendfit_mpi.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 102400, INPUTS = 8, EPOCHS = 200, REPEATS = 5 };

int main(int argc, char **argv)
{
    static double x[ROWS][INPUTS], y[ROWS];
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int rows = ROWS / ranks + (rank < ROWS % ranks);
    srand48(rank);
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < INPUTS; j++)
            x[i][j] = drand48();
        y[i] = sin(5 * x[i][0]);
    }
    bendfit_data data = {.x = bendfit_rows(x[0], rows, INPUTS), .y = bendfit_rows(y, rows, 1)};
    bendfit_context *context = bendfit_context_new();
    const char *const options[][2] = {{"solver", "sgd"},
                                      {"hidden", "64"},
                                      {"activation", "sigmoid"},
                                      {"batch-size", "full"},
                                      {"threads", "1"}};
    int failed =
        bendfit_use_mpi(context, MPI_COMM_WORLD) || bendfit_set_number(context, "epochs", EPOCHS);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        failed = failed || bendfit_set(context, options[i][0], options[i][1]);
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS && !failed; repeat++) {
        bendfit_model *model = NULL;
        MPI_Barrier(MPI_COMM_WORLD);
        double started = MPI_Wtime();
        failed = bendfit_fit(context, &data, &model) != BENDFIT_OK;
        best = fmin(best, MPI_Wtime() - started);
        bendfit_model_free(model);
    }
    if (failed)
        fprintf(stderr, "%s\n", bendfit_error(context));
    else if (rank == 0)
        printf("%d ranks: %.1f million rows a second\n", ranks, 1e-6 * ROWS * EPOCHS / best);
    bendfit_context_free(context);
    MPI_Finalize();
    return failed;
}
