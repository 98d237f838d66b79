/* Teaches a model's intervals where to be wide: where its held-out errors were large, and where the
 * rival's doubt grows, as it does inside holes and between levels. */
#pragma once

#include "choose/guard.h"

/* For the fit's model, whose bands have been calibrated on these predictions. */
void bf_fit_spreads(const bf_guard *guard, const bf_predictions *held_out);

/* How much wider than the rival's own belief an interval should be. */
double bf_caution(const bf_guard *guard);

/* Where inputs have few levels, adds to the reported errors what is expected between those. */
void bf_report_between_levels(const bf_guard *guard);
