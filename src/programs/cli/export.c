/* bendfit export */
#include "export/export.h"

#include "cli/commands.h"

static char *output, *format, *name;

static const exporter *const EXPORTERS[] = {&c_exporter, &fortran_exporter, &onnx_exporter};

static const exporter *choose_exporter(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(EXPORTERS); i++)
        if (format ? g_ascii_strcasecmp(format, EXPORTERS[i]->name) == 0
                   : output && g_str_has_suffix(output, EXPORTERS[i]->suffix))
            return EXPORTERS[i];
    die(EXIT_USAGE, "--to takes c, fortran or onnx");
}

/* From the name of the output or the model, so that two exports can live in one program. */
static char *choose_name(const char *model_path)
{
    if (name && !g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]{0,39}$", name,
                                      G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        die(EXIT_USAGE,
            "--name takes a letter followed by up to 39 letters, digits and underscores");
    const char *path = output && strcmp(output, "-") != 0 ? output : model_path;
    g_autofree char *stem = g_path_get_basename(name ? name : path);
    if (strrchr(stem, '.'))
        *strrchr(stem, '.') = '\0';
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return g_strdup_printf(g_ascii_isalpha(*stem) ? "%.40s" : "model_%.34s", stem);
}

static void run(const arguments *args)
{
    const exporter *writer = choose_exporter();
    g_autofree char *prefix = choose_name(args->operands[0]);
    output_check(output, (const char *[]){args->operands[0], ""});
    g_autoptr(bendfit_context) context = new_context();
    g_autoptr(bendfit_model) model = load_model(context, args->operands[0]);
    FILE *out = output_open(output);
    export_model(out, writer, model, prefix);
    output_close(out);
}

static const GOptionEntry flags[] = {
    TEXT_FLAG("to", 0, &format, "c|fortran|onnx", "the format (default: by the output's suffix)"),
    TEXT_FLAG("output", 'o', &output, "FILE", "write to this file"),
    TEXT_FLAG("name", 0, &name, "NAME",
              "the start of the exported names (default: the file's name)"),
    {0}};

const command export_command = {"export",
                                "MODEL",
                                "Write a model as C, Fortran or ONNX that needs no library.\n"
                                "model.json -o model.c",
                                flags,
                                run,
                                0};
