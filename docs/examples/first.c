#include <bendfit.h>
#include <math.h>
#include <stdio.h>

int main(void)
{
    double x[100], y[100], at = 0.5, value = 0, slope = 0;
    for (int i = 0; i < 100; i++)
        y[i] = sin(x[i] = i / 16.0);
    bendfit_data data = {.x = bendfit_rows(x, 100, 1), .y = bendfit_rows(y, 100, 1)};
    bendfit_context *context = bendfit_context_new();
    bendfit_model *model = NULL;
    if (bendfit_fit(context, &data, &model) ||
        bendfit_predict_row(context, model, &at, &value, &slope, NULL))
        return fprintf(stderr, "%s\n", bendfit_error(context)), 1;
    printf("%.9f %.9f\n", value, slope); /* 0.479425539 0.877582562 */
    bendfit_model_free(model);
    bendfit_context_free(context);
}
