/* A surrogate inside a Newton solve: at which temperature does a reaction reach a given rate? The
 * rate spans decades, so the model fits its logarithm. */
#include <bendfit.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 30, ROWS = SIDE * SIDE };

/* Stands for a slow simulation. */
static double rate(double temperature, double pressure)
{
    return 1e6 * sqrt(temperature) * exp(-9000 / temperature) * pressure / (1 + pressure);
}

static void check(const bendfit_context *context, bendfit_status status)
{
    if (status != BENDFIT_OK) {
        fprintf(stderr, "%s\n", bendfit_error(context));
        exit(1);
    }
}

int main(void)
{
    static double x[ROWS][2], y[ROWS];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            double *row = x[i * SIDE + j];
            row[0] = 400 + 600.0 * i / (SIDE - 1);
            row[1] = 1 + 9.0 * j / (SIDE - 1);
            y[i * SIDE + j] = rate(row[0], row[1]);
        }
    bendfit_data data = {.x = bendfit_rows(x[0], ROWS, 2), .y = bendfit_rows(y, ROWS, 1)};
    bendfit_context *context = bendfit_context_new();
    bendfit_model *model = NULL;
    check(context, bendfit_set(context, "log", "y"));
    check(context, bendfit_fit(context, &data, &model));

    double state[2] = {700, 3}, wanted = rate(612.5, 3), value = 0, slopes[2];
    for (int step = 0; step < 8; step++) {
        int outside = 0;
        check(context, bendfit_predict_row(context, model, state, &value, slopes, &outside));
        if (outside)
            puts("outside the training range: do not trust this step");
        state[0] -= log(value / wanted) * value / slopes[0];
    }
    printf("temperature %.2f\n", state[0]); /* 612.50 */
    bendfit_model_free(model);
    bendfit_context_free(context);
    return 0;
}
