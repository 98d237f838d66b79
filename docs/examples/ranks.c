/* Each rank samples a function at points of its own, and all fit one model. */
#include <bendfit_mpi.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 2000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    static double x[ROWS][2], y[ROWS];
    for (int i = 0; i < ROWS; i++) {
        double number = rank * ROWS + i; /* irrational steps fill the square evenly */
        x[i][0] = fmod(number * sqrt(2), 1);
        x[i][1] = fmod(number * sqrt(3), 1);
        y[i] = sin(3 * x[i][0]) * exp(x[i][1]);
    }

    bendfit_data data = {.x = bendfit_rows(x[0], ROWS, 2), .y = bendfit_rows(y, ROWS, 1)};
    bendfit_context *context = bendfit_context_new();
    bendfit_model *model = NULL;
    double point[2] = {0.5, 0.5}, value = 0;
    int failed = bendfit_use_mpi(context, MPI_COMM_WORLD) || bendfit_set(context, "threads", "1") ||
                 bendfit_fit(context, &data, &model) ||
                 bendfit_predict_row(context, model, point, &value, NULL, NULL);
    if (failed)
        fprintf(stderr, "rank %d: %s\n", rank, bendfit_error(context));
    else if (rank == 0)
        printf("%.0f rows; f(0.5, 0.5) = %.3f\n", bendfit_report_number(model, "rows"),
               value); /* 1.645 */
    bendfit_model_free(model);
    bendfit_context_free(context);
    MPI_Finalize();
    return failed;
}
