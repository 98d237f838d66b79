/* The progress bar, which shows only on a terminal, and Ctrl-C. */
#pragma once

#include "bendfit.h"

#include <stdbool.h>

double seconds_now(void);

/* Begins a task that is to stop after so many seconds, or INFINITY. The label may be null. */
void progress_begin(const char *label, double seconds);

/* Says that the next library call takes this part of the whole task. */
void progress_part(const char *label, double start, double length);

void progress_show(const char *label, double fraction, double loss); /* the loss may be NaN */
void progress_clear(void);

/* Fits on this context draw the bar, and the first Ctrl-C ends them early. A second one kills. */
void progress_attach(bendfit_context *context);
bool interrupted(void);

/* Interrupted, or past the task's time. */
bool stop_wanted(void);
