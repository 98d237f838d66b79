/* The smooth rival: a tuned Gaussian process, which stays calm between the rows and knows how much
 * it doubts. Candidates are checked against it. Where there is next to no noise it may itself be
 * the model. */
#pragma once

#include "choose/folds.h"
#include "train/process.h"

typedef struct bf_rival {
    bf_process process; /* there is no rival if it has no model */
    bf_points points;   /* these are drawn even so */
    double loss;        /* on held-out rows; infinite if there is no rival */
    bool exact;         /* the rows have little noise, or none */
    bool eligible;      /* as the model */
} bf_rival;

/* Its model must be freed. */
bf_rival bf_fit_rival(const bf_folds *folds, const bf_tuning *first);
