/* exported MODEL TABLE EXPORT...: seconds a row, as JSON, for the library on one thread and then
 * for each export. Each has three times: one row a call, many rows, and one row with its Jacobian.
 * TABLE holds ROWS rows of inputs as doubles. An export is a shared library with the name "m". */
#include <bendfit.h>
#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2000, ROUNDS = 7, MOST_EXPORTS = 8 };
enum { ONE_ROW, MANY_ROWS, JACOBIAN, USES };
static const double SAMPLE_SECONDS = 0.002;

/* Both are null for the library. */
typedef struct entries {
    void (*predict)(const double *x, double *y, double *jacobian);
    void (*predict_rows)(size_t rows, const double *x, double *y, double *jacobian);
} entries;

static bendfit_context *context;
static bendfit_model *model;
static int64_t inputs, outputs;
static double *x, *y, *wanted, *jacobian;

static void require(int condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "%s\n", fault);
        exit(1);
    }
}

static void predict_table(entries e, int use, double *out)
{
    double *slopes = use == JACOBIAN ? jacobian : NULL;
    if (use == MANY_ROWS && e.predict_rows)
        e.predict_rows(ROWS, x, out, NULL);
    else if (use == MANY_ROWS)
        bendfit_predict(context, model, bendfit_rows(x, ROWS, inputs),
                        bendfit_into(out, ROWS, outputs));
    else if (e.predict)
        for (int64_t i = 0; i < ROWS; i++)
            e.predict(x + i * inputs, out + i * outputs, slopes);
    else
        for (int64_t i = 0; i < ROWS; i++)
            bendfit_predict_row(context, model, x + i * inputs, out + i * outputs, slopes, NULL);
}

static double seconds_a_row(entries e, int use)
{
    double started = omp_get_wtime(), seconds = 0;
    int rows = 0;
    for (; seconds < SAMPLE_SECONDS; rows += ROWS) {
        predict_table(e, use, y);
        seconds = omp_get_wtime() - started;
    }
    for (int64_t i = 0; i < ROWS * outputs; i++)
        require(fabs(y[i] - wanted[i]) < 1e-6 * (1 + fabs(wanted[i])), "the predictions differ");
    return seconds / rows;
}

static void load(const char *model_path, const char *table_path)
{
    context = bendfit_context_new();
    require(context && !bendfit_set(context, "threads", "1") &&
                !bendfit_load(context, model_path, &model),
            "the model does not load");
    inputs = bendfit_model_shape(model).inputs;
    outputs = bendfit_model_shape(model).outputs;
    x = calloc(ROWS * inputs, sizeof *x);
    y = calloc(ROWS * outputs, sizeof *y);
    wanted = calloc(ROWS * outputs, sizeof *wanted);
    jacobian = calloc(outputs * inputs, sizeof *jacobian);
    FILE *file = fopen(table_path, "rb");
    require(x && y && wanted && jacobian && file &&
                fread(x, inputs * sizeof *x, ROWS, file) == ROWS,
            "the table does not load");
    fclose(file);
    predict_table((entries){0}, MANY_ROWS, wanted);
}

int main(int argc, char **argv)
{
    int count = argc - 2;
    require(count >= 1 && count <= 1 + MOST_EXPORTS, "usage: exported MODEL TABLE EXPORT...");
    load(argv[1], argv[2]);
    entries all[1 + MOST_EXPORTS] = {{0}};
    for (int i = 1; i < count; i++) {
        void *library = dlopen(argv[2 + i], RTLD_NOW);
        require(library != NULL, "an export does not load");
        all[i] = (entries){dlsym(library, "m_predict"), dlsym(library, "m_predict_rows")};
        require(all[i].predict && all[i].predict_rows, "an export has another name");
    }
    double best[1 + MOST_EXPORTS][USES] = {{0}};
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < count; i++)
            for (int use = 0; use < USES; use++)
                best[i][use] = fmin(round ? best[i][use] : INFINITY, seconds_a_row(all[i], use));
    for (int i = 0; i < count; i++)
        printf("%s[%g, %g, %g]", i ? ", " : "[", best[i][0], best[i][1], best[i][2]);
    puts("]");
    return 0;
}
