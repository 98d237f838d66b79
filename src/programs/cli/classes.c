/* What the commands print for a model of classes. */
#include "cli/commands.h"
#include "table/cell.h"

static double unchanged(double value)
{
    return value;
}

const error_kind *error_kind_of(bool classes)
{
    static const error_kind kinds[] = {{"mse", "rmse", "rmse", "RMSE", sqrt},
                                       {"log_loss", "log_loss", "log loss", "log loss", unchanged}};
    return &kinds[classes];
}

double recorded_error(const bendfit_model *model, const char *rows)
{
    const char *name = error_kind_of(bendfit_model_classified(model))->recorded;
    g_autofree char *key = g_strconcat(rows, "_", name, NULL);
    return bendfit_report_number(model, key);
}

int64_t likeliest(const double *probabilities, int64_t count)
{
    int64_t best = 0;
    for (int64_t k = 1; k < count; k++)
        if (probabilities[k] > probabilities[best])
            best = k;
    return best;
}

char *output_name(const bendfit_model *model, int64_t k)
{
    const char *name = bendfit_model_column(model, bendfit_model_shape(model).inputs + k)->name;
    return g_strconcat(bendfit_model_classified(model) ? "p_" : "", name, NULL);
}

void print_cell(FILE *out, const char *text)
{
    double number = 0;
    if (read_number(text, '.', &number) == PLAIN_NUMBER) /* -1 is no formula */
        fputs(text, out);
    else
        print_csv_text(out, text);
}

void print_class_errors(const arguments *args, bendfit_context *context, const bendfit_model *model,
                        const bendfit_data *data, json_t *result)
{
    bendfit_class_errors errors;
    check(context, bendfit_evaluate_classes(context, model, data, &errors));
    put_number(result, "accuracy", errors.accuracy);
    put_number(result, "log_loss", errors.log_loss);
    if (bendfit_model_shape(model).outputs == 2)
        put_number(result, "auc", errors.auc);
    g_autoptr(json_t) lines = json_pack("[O]", result);
    if (args->csv && !args->json)
        print_csv(stdout, lines);
    else
        print_result(args, result, NULL);
}
