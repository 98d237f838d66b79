#include "cli/commands.h"

/* In the order of the help. */
static const command *const COMMANDS[] = {
    &fit_command,      &predict_command, &eval_command,    &info_command,
    &explain_command,  &sweep_command,   &compare_command, &curve_command,
    &forecast_command, &export_command,  &demo_command,    NULL,
};

int main(int argc, char **argv)
{
    const char *summary = "Fits small neural networks, linear models and kernel models to a table.";
    return run_program("bendfit", summary, COMMANDS, argc, argv);
}
