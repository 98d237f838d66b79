/* bendfit eval */
#include "cli/commands.h"

static void put_errors(json_t *object, const bendfit_errors *errors)
{
    put_number(object, "mse", errors->mse);
    put_number(object, "rmse", errors->rmse);
    put_number(object, "mae", errors->mae);
    put_number(object, "r2", errors->r2);
}

static void run(const arguments *args)
{
    g_autoptr(bendfit_context) context = context_for(args, NULL, NULL);
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    g_autoptr(dataset) set = read_for_model(args, model, args->operands[1]);
    const bendfit_data *data = &set->data;
    g_autoptr(json_t) result = json_pack("{sI}", "rows", (json_int_t)data->x.rows);
    if (data->weights)
        put_text(result, "weights", field_at(set->plan, plan_find(set->plan, WEIGHT))->name);
    if (bendfit_model_classified(model)) {
        print_class_errors(args, context, model, data, result);
        return;
    }

    bendfit_errors overall;
    g_autofree bendfit_errors *each = g_new(bendfit_errors, data->y.columns);
    check(context, bendfit_evaluate(context, model, data, &overall, each));
    put_errors(result, &overall);
    json_t *targets = json_array();
    int64_t listed = args->json || args->csv ? data->y.columns : MIN(data->y.columns, VERBOSE_ROWS);
    for (int64_t k = 0; k < listed; k++) {
        json_t *row = add_row(targets);
        put_text(row, "target", data->output_names[k]);
        put_errors(row, &each[k]);
        put_number(row, "worst_absolute_error", each[k].worst_absolute);
        put_number(row, "worst_relative_error", each[k].worst_relative);
    }
    json_object_set_new(result, "targets", targets);
    print_result(args, result, "targets");
    if (listed < data->y.columns)
        say(args, "(and more, which --csv lists)");
}

const command eval_command = {"eval",
                              "MODEL DATA",
                              "Print a model's errors on a table.\n"
                              "model.json test.csv",
                              NULL,
                              run,
                              TABLE_FLAGS | MACHINE_FLAGS | INCOMPLETE_FLAG | JSON_FLAG | CSV_FLAG};
