#include "cli/commands.h"

int main(int argc, char **argv)
{
    static const command *const commands[] = {&fit_command,
                                              &predict_command,
                                              &eval_command,
                                              &info_command,
                                              &sweep_command,
                                              &compare_command,
                                              &curve_command,
                                              &forecast_command,
                                              &export_command,
                                              &demo_command,
                                              NULL};
    return run_program("bendfit",
                       "Fits small neural networks, linear models and kernel models to a table.",
                       commands, argc, argv);
}
