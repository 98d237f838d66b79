/* libFuzzer target for the model reader. Whatever loads must also predict, save and resume. */
#include "table/plan.h"
#include "terminal/message.h"

enum { MOST = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = NULL, copy = NULL, resumed = NULL;
    if (bendfit_load_text(context, (const char *)bytes, size, &model) != BENDFIT_OK)
        return 0;
    const char *text = NULL;
    g_assert(bendfit_save_text(context, model, &text) == BENDFIT_OK);
    g_assert(bendfit_load_text(context, text, strlen(text), &copy) == BENDFIT_OK);
    g_autoptr(GError) error = NULL;
    g_autoptr(plan) p = plan_load(model, &error);
    g_assert((p == NULL) == (error != NULL));

    bendfit_shape shape = bendfit_model_shape(model);
    if (shape.inputs > MOST || shape.outputs > MOST)
        return 0;
    double x[4 * MOST], y[3][4 * MOST], slopes[MOST * MOST * MOST];
    for (int i = 0; i < 4 * MOST; i++)
        x[i] = 1 + i;
    bendfit_data data = {.x = bendfit_rows(x, 4, shape.inputs),
                         .y = bendfit_rows(x, 4, shape.outputs)};
    bendfit_predict_row(context, model, x, y[0], slopes, &(int){0});
    bendfit_hessian(context, model, x, slopes);
    bendfit_interval(context, model, data.x, 0.5, bendfit_into(y[0], 4, shape.outputs),
                     bendfit_into(y[1], 4, shape.outputs), bendfit_into(y[2], 4, shape.outputs));
    bendfit_diagnose(context, model, &data);
    bendfit_set(context, "epochs", "2");
    bendfit_set(context, "threads", "1");
    bendfit_fit_from(context, &data, model, &resumed);
    return 0;
}
