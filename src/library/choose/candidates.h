/* What the automatic choice chooses among. Work is counted in multiply-adds, never in seconds. */
#pragma once

#include "train/committee.h"

enum { BF_MAX_CANDIDATES = 8 };

typedef struct bf_candidate {
    const char *name;
    bf_recipe recipe;
} bf_candidate;

/* All that the choice may spend on a table. It grows linearly with the rows. */
double bf_budget(const bf_samples *samples, double rows);

/* An estimate for training one network. */
double bf_work(const bf_recipe *recipe, const bf_samples *samples, double rows);

/* Writes the recipes that the named options allow, fitted to this many training rows and to the
 * budget, and returns how many. There is at least one. */
int bf_list_candidates(const bf_fit *fit, double rows, double budget, bf_candidate *candidates);

/* One network and a solver, by the size of the problem alone. */
bf_recipe bf_recipe_by_size(const bf_fit *fit);

typedef struct bf_even_search {
    const bf_fit *fit;
    const bf_split *folds;
    int fold_count;
    double variance; /* of the scaled targets */
    double budget, spent;
} bf_even_search;

/* Searches the width and steepness of the "even" start, which needs no training. Returns the best
 * one's held-out error over the variance, or infinity if the options forbid it. */
double bf_search_even(bf_even_search *whole, bf_candidate *best);
