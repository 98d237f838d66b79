/* Stratified folds: every range of places holds about the same share of each class. */
#pragma once

#include "train/split.h"

/* For samples with a target of 0 or 1 for each class. Rows that share a place go on sharing one.
 * Groups, rows in time order and rows spread over processes keep their places. */
void bf_stratify(const bf_job *job, bf_places *places);
