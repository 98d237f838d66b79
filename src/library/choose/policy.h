/* Every number that steers the automatic choice, with its reason; a candidate's own recipe is its
 * row in candidates.c. Work counts multiply-adds, never seconds, so that a fit repeats exactly.
 * Errors are mean losses over the variance of the targets. */
#pragma once

#include <math.h>

/* ---- The budget ---- */

/* All that the choice may spend on a table. The first rows earn the most: small tables need many
 * members, and large ones few. */
static inline double bf_budget(double columns, double rows)
{
    double counted = fmax(rows, 270);
    return pow((columns + 8) / 17, 0.75) *
           (6e7 * (fmin(counted, 1400) - 80) + 2.3e7 * fmin(counted, 8000) + 2e6 * rows);
}

/* One member may take this part of it. A named width says what the user is ready to wait for. */
static const double MEMBER_BUDGET = 1.0 / 14, NAMED_MEMBER_BUDGET = 1.0 / 3;
/* Its narrowest form may be cut to 1 / this of its epochs; with fewer it is not worth training. */
static const double MOST_SHORTENING = 2;
/* The race leaves the rest of the budget to a refit, if one is sure to come. */
static const double RACE_BUDGET = 0.7;

/* ---- The folds ---- */

enum {
    RACE_ROWS = 16000, /* enough to rank candidates; a larger table races on a random part */
    LATEST_PARTS = 5,  /* of rows in time order, the last of this many parts is held out */
};

/* ---- The candidates ---- */

enum {
    LEAST_UPDATES = 12, /* in an epoch, so that a small table still gets many steps */
    LEAST_BATCH = 8,    /* smaller batches are slow and gain nothing */
    SGD_SLOWNESS = 5,   /* sgd needs this many times adam's epochs */
};
/* Rates fall by these factors where steps add up: in unbounded units, and over several layers. */
static const double UNBOUNDED_RATE = 0.25, DEEP_RATE = 1.0 / 6;

/* Noise gives the idlest of many inputs a gradient of about this size, which sparsity must beat. */
static inline double bf_sparsity_scale(double inputs, double rows)
{
    return pow(log(1 + inputs), 0.7) / sqrt(rows);
}

/* ---- The search for the "even" start ---- */

enum {
    EVEN_FIRST_UNITS = 25,
    EVEN_PATIENT_UNITS = 200, /* below this, a width that gains little may just be too narrow */
    EVEN_MOST_UNITS = 1600,   /* the solve grows as the cube */
    EVEN_MOST_STEPS = 12,     /* of steepness, at one width */
    EDGE_ROWS = 6,            /* the outermost are held out too, */
    ROWS_PER_EDGE_ROW = 50,   /* as far as the table can spare them */
};
/* Doubling the width must divide the error by the first; a step of steepness must beat the second.
 */
static const double EVEN_WIDTH_GAIN = 4, EVEN_STEP_GAIN = 0.9;
/* Budgets for the search and for its check on other folds. They are larger for nearly exact data,
 * where no trained network will come near, and so none needs the time. */
static const double EVEN_BUDGET = 0.5, EVEN_EXACT_BUDGET = 2;
static const double EVEN_CHECK_BUDGET = 1.0 / 30, EVEN_EXACT_CHECK_BUDGET = 0.25;
/* Ridges to try, over error / rows, and what one may cost. Below the last error there is no noise
 * to tame. */
static const double EVEN_RIDGES[] = {1e-4, 0.1}, EVEN_RIDGE_COST = 1.1, NO_RIDGE_ERROR = 1e-16;

/* ---- Levels of error ---- */

static const double EVEN_EXACT = 1e-27;   /* about the rounding of that fit */
static const double LINEAR_EXACT = 1e-26; /* and of a linear one, with room to spare */
static const double UNBEATABLE = 1e-14;   /* no trained network comes near */
static const double NEARLY_EXACT = 1e-10; /* a sign that there is no noise */

/* ---- The race ---- */

enum {
    MOST_ROUNDS = 16,
    BLEND_STEPS = 6,       /* shares come in few steps, so that a few rows cannot decide much */
    USUAL_COMMITTEE = 12,  /* the members that a candidate is scored as having */
    ENOUGH_EVIDENCE = 100, /* held-out rows, before a lone leader may end the race */
    COSTLY_PARTS = 8,      /* dropping a candidate must save 1 / this of a round */
};
/* What averaging is expected to gain is a difference of noisy sums, so it is trusted only up to
 * this part of a pair's loss. */
static const double MOST_AVERAGING_GAIN = 1.0 / 3;

/* A candidate drops out above this loss. A mean of n squares is uncertain by about sqrt(2 / n) of
 * itself, and more with heavy tails. And however small the leader's loss is, one bad row may be
 * still to come. */
static inline double bf_dropping_loss(double leader, double variance, double rows)
{
    return leader * (1 + 3 / sqrt(rows) + 50 / rows) + 0.03 * variance / rows;
}

/* The fewest held-out rows that can speak against the linear model. */
enum { LEAST_EVIDENCE = 5 };
/* A candidate that dropped out was scored on fewer rows, so it must beat that model by this. */
static const double RECALL_HANDICAP = 2;

/* ---- The refit ---- */

/* More steps do more good than more members if, over the last quarter of enough epochs, the
 * training loss fell by the first factor to below the second error, with the held-out loss within
 * the third factor of it. */
enum { LEAST_HISTORY = 8 };
static const double STILL_GAINING = 0.9, LITTLE_NOISE = 1e-3, NOT_OVERFITTED = 2;

enum {
    MOST_REFITTED = 8,     /* more members gain too little */
    LONG_STOCHASTIC = 4,   /* members of a long refit: noisy steps need more averaging */
    LONG_FULL_BATCH = 2,   /* than exact ones, which rather want the budget for more steps: */
    MOST_LENGTHENING = 10, /* up to this many times those in the race */
    LEAST_EPOCHS = 10,     /* whatever is left of the budget */
};
