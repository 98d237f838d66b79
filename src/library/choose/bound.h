/* The worst error that the option "max-error" allows, and how near a model comes to it. */
#pragma once

#include "choose/probes.h"
#include "model/predict.h"

/* A model's worst errors: absolute, and relative to the target. */
typedef struct bf_worst {
    double absolute, relative;
} bf_worst;

bf_worst bf_worst_errors(const bf_fit *fit, const bendfit_model *model, const bf_rows *rows);

/* Whichever of the two the bound is for. */
static inline double bf_bounded_error(const bf_options *options, bf_worst worst)
{
    return options->relative ? worst.relative : worst.absolute;
}

/* Refuses what cannot go with a bound. The samples are in the user's units. */
bool bf_check_bound(const bf_fit *fit);

/* A copy of the fit's scaled samples and then of the lessons, in which each row's weight is the
 * inverse square of the error that it is allowed. */
bf_samples bf_weigh_by_bound(const bf_fit *fit, const bf_samples *lessons);

/* Points between the levels of a grid, between neighbours where a rough model errs most and, if
 * the rows are few, out to the corners. */
bf_samples bf_points_between_rows(const bf_fit *fit, const bendfit_model *rough);

/* How far two models are from their mean, as the bound measures it. */
typedef struct bf_discord {
    double worst, common; /* the second is passed at few points */
} bf_discord;

/* Makes that mean the points' targets. */
bf_discord bf_label_points(const bf_fit *fit, const bf_samples *points, const bendfit_model *one,
                           const bendfit_model *other);
