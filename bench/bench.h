/* bendfit-bench: times the library, through its public interface, beside the naive reference. */
#pragma once

#include "reference.h"
#include "terminal/flags.h"
#include "terminal/message.h"
#include "terminal/print.h"
#include "terminal/progress.h"

#include <math.h>

/* What can be swept. A case has a value for each. */
typedef enum setting {
    ROWS,
    INPUTS,
    OUTPUTS,
    HIDDEN,
    BATCH,
    ACTIVATION,
    SOLVER,
    PRECISION,
    THREADS,
    SHUFFLE,
    LAYOUT,
    SETTINGS
} setting;

typedef struct bench_case {
    const char *values[SETTINGS];
} bench_case;

/* workload.c: one case's data, and the same network on both sides. */

typedef struct workload {
    bendfit_context *context;
    bendfit_model *start;
    reference *naive;
    bendfit_data data;    /* in the case's layout */
    reference_data plain; /* the same, row after row */
    int64_t batch;
    const char *solver;
    bool shuffled, single;
    double *memory;
} workload;

/* The user's table may be null. */
workload workload_new(const bench_case *c, const bendfit_data *user, const char *instructions);
void workload_clear(workload *w);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(workload, workload_clear)

/* Puts the starting weights back into the reference. */
void workload_reset(const workload *w);

/* Of the matrix products, for one row. */
double workload_flops(const workload *w, bool training);

/* measure.c: each adds its figures to a row of the table. */

typedef struct budget {
    double seconds; /* for one case */
    double peak;    /* flops a second, on the case's threads and in its precision */
} budget;

void measure_training(const workload *w, budget b, json_t *row);
void measure_learning(const workload *w, budget b, json_t *row);
void measure_prediction(const workload *w, budget b, json_t *row);

/* machine.c */

/* Multiply-add flops a second on one core, in double precision. Single has twice as many. */
double measure_peak(const char *instructions);
double peak_memory_bytes(void);
json_t *describe_machine(const bendfit_platform *platform, double peak);

/* chart.c */

typedef struct chart {
    const char *title, *label, *ours, *naive; /* the last two name columns; `naive` may be null */
} chart;

/* A panel for each chart, against the column `x`, with a line for each value of the `others`. */
void draw_charts(const char *path, const json_t *rows, const char *x, const char *const *others,
                 const chart *charts);
