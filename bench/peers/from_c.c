/* from_c FILE ROWS: seconds for a fit, a batch prediction and one row, as a JSON list. The file
 * holds 8 inputs and a target as doubles, column after column. from_fortran.f90 does the same. */
#include <bendfit.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { INPUTS = 8, REPEATS = 5, CALLS = 100000 };

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t rows = strtoul(argv[2], NULL, 10);
    double *table = calloc(rows * (INPUTS + 2), sizeof *table),
           best[3] = {INFINITY, INFINITY, INFINITY};
    int failed =
        !table || fread(table, sizeof *table, rows * (INPUTS + 1), file) != rows * (INPUTS + 1);
    fclose(file);
    bendfit_context *context = bendfit_context_new();
    failed = failed || bendfit_set(context, "solver", "adam") ||
             bendfit_set(context, "epochs", "20") || bendfit_set(context, "threads", "1");
    for (int repeat = 0; repeat < REPEATS && !failed; repeat++) {
        bendfit_data data = {.x = bendfit_columns(table, (int64_t)rows, INPUTS),
                             .y = bendfit_rows(table + rows * INPUTS, (int64_t)rows, 1)};
        bendfit_model *model = NULL;
        double *y = table + rows * (INPUTS + 1), times[4] = {omp_get_wtime()};
        failed = bendfit_fit(context, &data, &model) != BENDFIT_OK;
        times[1] = omp_get_wtime();
        failed =
            failed || bendfit_predict(context, model, data.x, bendfit_into(y, (int64_t)rows, 1));
        times[2] = omp_get_wtime();
        for (int i = 0; i < CALLS; i++)
            bendfit_predict_row(context, model, table, y, NULL, NULL);
        times[3] = omp_get_wtime();
        for (int i = 0; i < 3; i++)
            best[i] = fmin(best[i], times[i + 1] - times[i]);
        bendfit_model_free(model);
    }
    printf("[%g, %g, %g]\n", best[0], best[1], best[2] / CALLS);
    bendfit_context_free(context);
    free(table);
    return failed;
}
