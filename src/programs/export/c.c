/* One C99 file that needs only libm. */
#include "export/export.h"

static const char OPENING[] =
    "/* A model fitted by bendfit. It needs only libm, allocates nothing, and is safe on any "
    "thread.\n"
    " *\n"
    " * @_predict writes the outputs y for the inputs x and, unless jacobian is null,\n"
    " * dy[k] / dx[j] at jacobian[k * inputs + j].\n"
    " * @_outside tells whether x leaves the range that the model was trained on. */\n"
    "#include <math.h>\n"
    "\n"
    "void @_predict(const double *x, double *y, double *jacobian);\n"
    "int @_outside(const double *x);\n"
    "\n";

static const char NETWORK[] = "\n"
                              "static void @_scaled(const double *u, double *y, double *jacobian)\n"
                              "{\n"
                              "    double value[@_values], delta[@_values];\n"
                              "    const double *end = @_theta;\n"
                              "    int last = 0;\n"
                              "    for (int j = 0; j < @_inputs; j++)\n"
                              "        value[j] = u[j];\n"
                              "    for (int l = 0; l < @_layers; l++) {\n"
                              "        int n = @_width[l], m = @_width[l + 1];\n"
                              "        double *out = value + last + n;\n"
                              "        for (int j = 0; j < m; j++)\n"
                              "            out[j] = end[n * m + j];\n"
                              "        for (int i = 0; i < n; i++)\n"
                              "            for (int j = 0; j < m; j++)\n"
                              "                out[j] += value[last + i] * end[i * m + j];\n"
                              "        for (int j = 0; l + 1 < @_layers && j < m; j++) {\n"
                              "            double z = out[j];\n"
                              "            out[j] = $V;\n"
                              "        }\n"
                              "        end += (n + 1) * m;\n"
                              "        last += n;\n"
                              "    }\n"
                              "    for (int k = 0; k < @_outputs; k++)\n"
                              "        y[k] = value[last + k];\n"
                              "    for (int k = 0; jacobian && k < @_outputs; k++) {\n"
                              "        const double *w = end;\n"
                              "        int at = last;\n"
                              "        for (int j = 0; j < @_outputs; j++)\n"
                              "            delta[at + j] = j == k;\n"
                              "        for (int l = @_layers - 1; l >= 0; l--) {\n"
                              "            int n = @_width[l], m = @_width[l + 1];\n"
                              "            w -= (n + 1) * m;\n"
                              "            at -= n;\n"
                              "            for (int i = 0; i < n; i++) {\n"
                              "                double a = value[at + i], sum = 0;\n"
                              "                for (int j = 0; j < m; j++)\n"
                              "                    sum += w[i * m + j] * delta[at + n + j];\n"
                              "                if (l > 0)\n"
                              "                    delta[at + i] = sum * ($S);\n"
                              "                else\n"
                              "                    jacobian[k * @_inputs + i] = sum;\n"
                              "            }\n"
                              "        }\n"
                              "    }\n"
                              "}\n";

static const char LINEAR[] =
    "\n"
    "static void @_scaled(const double *inputs, double *y, double *jacobian)\n"
    "{\n"
    "    double table[@_inputs * @_functions], slopes[@_inputs * @_functions];\n"
    "    for (int j = 0; j < @_inputs; j++) {\n"
    "        double u = inputs[j], *f = table + j * @_functions, *d = slopes + j * @_functions;\n"
    "        f[0] = 1;\n"
    "        d[0] = 0;\n"
    "        for (int n = 1; n < @_functions; n++) {\n"
    "            $V;\n"
    "            $S;\n"
    "        }\n"
    "    }\n"
    "    for (int t = 0; t < @_terms; t++) {\n"
    "        const int *entry = @_entry + t * @_factors;\n"
    "        /* The term itself, and then its derivative through each factor. */\n"
    "        for (int by = -1; by < (jacobian ? @_factors : 0); by++) {\n"
    "            double product = 1;\n"
    "            for (int i = 0; i < @_factors; i++)\n"
    "                product *= (i == by ? slopes : table)[entry[i]];\n"
    "            for (int k = 0; k < @_outputs; k++)\n"
    "                *(by < 0 ? y + k : jacobian + k * @_inputs + entry[by] / @_functions) +=\n"
    "                    @_theta[t * @_outputs + k] * product;\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char KERNEL[] =
    "\n"
    "static void @_scaled(const double *u, double *y, double *jacobian)\n"
    "{\n"
    "    for (int t = 0; t < @_terms; t++) {\n"
    "        double step[@_inputs], squares = 0;\n"
    "        for (int j = 0; j < @_inputs; j++) {\n"
    "            step[j] = @_centre[j * @_terms + t] - u[j];\n"
    "            squares += step[j] * step[j];\n"
    "        }\n"
    "        double bump = exp(-0.5 * @_precision[0] * squares);\n"
    "        for (int k = 0; k < @_outputs; k++) {\n"
    "            double term = @_theta[t * @_outputs + k] * bump;\n"
    "            y[k] += term;\n"
    "            for (int j = 0; jacobian && j < @_inputs; j++)\n"
    "                jacobian[k * @_inputs + j] += term * step[j] * @_precision[0];\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char CLOSING[] =
    "\n"
    "void @_predict(const double *x, double *y, double *jacobian)\n"
    "{\n"
    "    double u[@_inputs];\n"
    "    for (int j = 0; j < @_inputs; j++)\n"
    "        u[j] = ((@_logarithm[j] ? log(x[j]) : x[j]) - @_shift[j]) * @_factor[j];\n"
    "    for (int k = 0; k < @_outputs; k++)\n"
    "        y[k] = 0;\n"
    "    for (int i = 0; jacobian && i < @_outputs * @_inputs; i++)\n"
    "        jacobian[i] = 0;\n"
    "    @_scaled(u, y, jacobian);\n"
    "    for (int k = 0; k < @_outputs; k++) {\n"
    "        double slope = @_scale[@_inputs + k];\n"
    "        y[k] = @_shift[@_inputs + k] + slope * y[k];\n"
    "        if (@_logarithm[@_inputs + k]) {\n"
    "            y[k] = exp(y[k]);\n"
    "            slope *= y[k];\n"
    "        }\n"
    "        for (int j = 0; jacobian && j < @_inputs; j++)\n"
    "            jacobian[k * @_inputs + j] *= slope * @_factor[j] / (@_logarithm[j] ? x[j] : 1);\n"
    "    }\n"
    "}\n"
    "\n"
    "int @_outside(const double *x)\n"
    "{\n"
    "    for (int j = 0; j < @_inputs; j++)\n"
    "        if (!(x[j] >= @_low[j] && x[j] <= @_high[j]))\n"
    "            return 1;\n"
    "    return 0;\n"
    "}\n";

static const formula FORMULAS[] = {
    {"sigmoid", "z < -709 ? 0 : 1 / (1 + exp(-z))", "a - a * a"},
    {"hard-sigmoid", "z < -2 ? 0 : z > 2 ? 1 : z / 4 + 0.5", "a > 0 && a < 1 ? 0.25 : 0"},
    {"tanh", "tanh(z)", "1 - a * a"},
    {"relu", "z < 0 ? 0 : z", "a > 0"},
    {"softplus", "fmax(z, 0) + log1p(exp(-fabs(z)))", "-expm1(-a)"},
    {"identity", "z", "(void)a, 1"},
    {"poly", "f[n] = n > 1 ? 2 * u * f[n - 1] - f[n - 2] : u",
     "d[n] = n > 1 ? 2 * (f[n - 1] + u * d[n - 1]) - d[n - 2] : 1"},
    {"powers", "f[n] = u * f[n - 1]", "d[n] = n * f[n - 1]"},
    {"fourier",
     "double w = 3.141592653589793 * ((n + 1) / 2);\n            f[n] = n % 2 ? sin(w * u) : cos(w "
     "* u)",
     "d[n] = n % 2 ? w * cos(w * u) : -w * sin(w * u)"},
    {"gauss",
     "double w = @_functions > 2 ? (@_functions - 2) / 2.0 : 1;\n"
     "            double t = w * u + @_functions / 2.0 - n;\n            f[n] = exp(-t * t / 2)",
     "d[n] = -t * w * f[n]"},
    {0}};

static void constant(FILE *out, const char *name, int64_t value)
{
    fprintf(out, "enum { %s = %" G_GINT64_FORMAT " };\n", name, value);
}

static void array(FILE *out, const char *name, const double *values, int64_t count, bool whole)
{
    fprintf(out, "static const %s %s[] = {", whole ? "int" : "double", name);
    for (int64_t i = 0; i < count; i++)
        fprintf(out, whole ? "%s%.0f," : "%s%.16e,", i % (whole ? 12 : 4) ? " " : "\n    ",
                values[i]);
    fputs("\n};\n", out);
}

static void write_c(FILE *out, const exported *e)
{
    static const language c = {"/* %s */\n", constant, array,  OPENING, "",
                               NETWORK,      LINEAR,   KERNEL, CLOSING, FORMULAS};
    write_source(out, e, &c);
}

const exporter c_exporter = {"c", ".c", write_c};
