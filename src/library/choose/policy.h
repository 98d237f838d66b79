/* Every number that steers the automatic choice, with its reason; a candidate's own recipe is its
 * row in candidates.c. Work counts multiply-adds, never seconds, so that a fit repeats exactly.
 * Errors are mean losses over the variance of the targets. */
#pragma once

#include <math.h>

/* ---- The budget ---- */

/* Wide tables gain little from more, and must end in seconds. */
static const double MOST_FOR_COLUMNS = 6;

/* All that the choice may spend on a table. The first rows earn the most: small tables need many
 * members, and large ones few. */
static inline double bf_budget(double columns, double rows)
{
    double counted = fmax(rows, 270);
    return fmin(pow((columns + 8) / 17, 0.75), MOST_FOR_COLUMNS) *
           (6e7 * (fmin(counted, 1400) - 80) + 2.3e7 * fmin(counted, 8000) + 2e6 * rows);
}

/* One member may take this part of it. A named width says what the user is ready to wait for. */
static const double MEMBER_BUDGET = 1.0 / 14, NAMED_MEMBER_BUDGET = 1.0 / 3;
/* Its narrowest form may be cut to 1 / this of its epochs; with fewer it is not worth training. */
static const double MOST_SHORTENING = 2;
/* The race leaves the rest of the budget to a refit, if one is sure to come. */
static const double RACE_BUDGET = 0.7;
/* Exact rows bring more candidates. So that they do not cost rounds that a small table needs, the
 * race may go this far until enough rows have been held out. */
static const double THIN_RACE_BUDGET = 1.8;

/* The linear baseline solves as many folds as this part pays for. */
static const double BASELINE_BUDGET = 0.25;

static inline double bf_linear_work(double rows, double inputs, double outputs)
{
    double side = fmin(rows, inputs + 1);
    return side * (fmax(rows, inputs) * (2 * side + outputs) + 20 * side * side);
}

/* ---- The look at the rows ---- */

static const double LOOK_PROGRESS = 0.1; /* of the whole call */
/* A column spans decades if its ends differ by this factor, and half of its values lie in this
 * lowest part of its range. A network needs no help with an input below the last factor. */
static const double DECADES = 100, CROWDED_PART = 0.15, INPUT_DECADES = 500;
enum { INPUTS_TRIED_ALONE = 3 };
/* A logarithm must raise the log likelihood by this. */
static const double LOGARITHM_GAIN = 2;
/* A target's must leave at most this noise, which keeps the bias of its mean to 6%. */
static const double MOST_RELATIVE_NOISE = 0.35;
/* In the user's units, that noise may be at most this many times the plain target's. */
static const double LOGARITHM_COST = 2;
/* With noise below this part of the deviation, the likelihood alone decides. */
static const double NEGLIGIBLE_NOISE = 1e-3;
/* A later value counts as at least this part of the least that was seen. */
static const double FLOOR_PART = 0.1;
/* Noise below this part of the deviation may be only what a better tuning would explain. */
static const double NOISE_THAT_MAY_VANISH = 0.1;

/* Derivatives that change by this part show a curve, and fewer rows than this cannot test it. */
static const double LEAST_SLOPE_CHANGE = 1e-3;
enum { FEW_ROWS_FOR_SLOPES = 6 };

/* Targets are fitted apart if their noise differs by this factor; below the second there is none.
 */
static const double NOISE_RATIO = 10, NO_NOISE = 1e-4;
/* The same for many targets that share components. They gain more from one fit, and one tuning
 * suits them less, which looks like noise. */
static const double NO_NOISE_IN_MANY = 0.01;
/* A target is alone if it makes up this part of a component. */
static const double LONE_PART = 0.8;
enum { MOST_KINDS = 3 };

/* ---- The rival ---- */

enum {
    MOST_RIVAL_INPUTS = 200, /* with more, a few hundred rows cannot tune it */
    RIVAL_ROWS = 1024,       /* unless it may be the model */
    RIVAL_SCORED_ROWS = 4000,
    MANY_ROWS_PER_CENTRE = 2, /* so that it pays to choose them, and to spare a fold */
    MOST_KERNEL_PARAMETERS = 1 << 18,
};
/* A few rows can always be fitted exactly, so it may be the model only below this error. */
static const double MOST_KERNEL_ERROR = 0.0625;
/* Below this error the rows count as exact, whatever its tuning took for noise. */
static const double EXACT_ERROR = 0.01;
/* Its centres grow as the cube root of the effort, up to this factor. */
static const double MOST_CENTRE_GROWTH = 2;
/* Below this error it takes no more rows. */
static const double ENOUGH_FOR_RIVAL = 1e-11;
/* The race ends if the leader's loss is this many times the rival's; the second if a longer refit
 * is still to come. */
static const double RIVAL_LEAD = 4, LONG_RIVAL_LEAD = 30;
/* Its held-out rows also tuned it, and its file discloses them, so as the model it must beat a
 * network by this. */
static const double KERNEL_HANDICAP = 2;
/* To replace the linear model it needs a standard error, or else this part of that model's loss. */
static const double EXACT_MARGIN = 0.2, NOISY_MARGIN = 0.5;

/* ---- The guard ---- */

enum {
    PROBES = 256,
    LEVELS_CROSSED = 4, /* inputs that one probe moves, on average */
    EDGE_TRIALS = 64,   /* rows, of which the outermost is taken */
};
/* An input has few levels if gaps of the first part of its range make up the second. */
static const double LEAST_GAP = 0.02, EMPTY_PART = 0.8;
/* How far probes go past an edge, as a part of the range, and from a row towards another. */
static const double EDGE_REACH = 0.05, NEAR_PART = 0.15;

/* The square distance from the rival that costs nothing: so many times the rival's variance there,
 * and this part of the targets'. Past the edges the rival itself is a guess, so only what is wild
 * counts there. */
typedef struct bf_leeway {
    double of_doubt, of_variance;
} bf_leeway;
static const bf_leeway LEEWAY = {1, 1e-10}, WILD = {9, 1};
/* Nor does this many times the excess at the rows, which shows how far the rival itself is off. */
static const double USUAL_SWING = 4;
/* A refit is thrown away if it swings by this many times what the race's members cost. */
static const double REFIT_SWING = 2;

/* Among many inputs, rows lie on a surface that most probes miss and users do not ask about. */
static inline double bf_probe_weight(double inputs)
{
    return fmin(1, pow(4 / inputs, 4));
}

/* ---- The student ---- */

enum {
    MOST_STUDENT_INPUTS = 12,
    MOST_FILLED_INPUTS = 4, /* whose whole box the lessons can fill */
    LESSONS_PER_INPUT = 600,
    LESSONS_PER_TEST = 6,    /* of which one is held out */
    STUDENT_FIRST_UNITS = 8, /* and then twice as many, until the goal or the budget is reached */
    STUDENT_SHALLOW_UNITS = 16, /* past this, exact rows get two layers instead */
    STUDENT_LM_STEPS = 60,
    STUDENT_LBFGS_STEPS = 800,
};
/* Its square distance from the rival, over the rival's variance. */
static const double STUDENT_GOAL = 0.1;

/* It has as many lessons for a small table as for a large one. */
static inline double bf_student_budget(double budget)
{
    return fmax(budget, 4e10);
}

/* ---- The intervals ---- */

enum {
    LEAST_NOISE_ROWS = 25, /* in each half */
    MOST_NOISE_ROWS = 8000,
    NOISE_UNITS = 6,
    NOISE_STEPS = 150,
    NOISE_PATIENCE = 30,
    DOUBT_UNITS = 16,
    DOUBT_STEPS = 300,
    FEW_PROBES = 100, /* 1 in this many may be notably wider, and no network is spent on them */
    FEW_SCORES = 99,  /* with fewer, the tail is that of Student's t */
};
static const double NOISE_SPARSITY = 0.02, NOISE_EVIDENCE = 1.5; /* standard errors */
/* Doubt widens an interval once it is this many times the median at the rows. */
static const double USUAL_DOUBT = 2;
/* No error counts as below this part of the mean one. */
static const double LEAST_SIZE = 0.001, NOTABLE_WIDENING = 1.25;
/* A kernel model's intervals widen by this power of the variance that its rows cannot test. */
static const double LEAST_CAUTION = 1.3, MOST_CAUTION = 6, CAUTION_POWER = 0.4;

/* ---- The folds ---- */

enum {
    RACE_ROWS = 16000,       /* enough to rank candidates; a larger table races on a random part */
    NOISY_RACE_ROWS = 50000, /* the members for noisy rows are cheap enough to be the model */
    LATEST_PARTS = 5,        /* of rows in time order, the last of this many parts is held out */
};

/* ---- The candidates ---- */

enum {
    LEAST_UPDATES = 12, /* in an epoch, so that a small table still gets many steps */
    LEAST_BATCH = 8,    /* smaller batches are slow and gain nothing */
    SGD_SLOWNESS = 5,   /* sgd needs this many times adam's epochs */
};
/* Widths and epochs grow as these powers of the effort. The rest of it buys more members, and
 * widths that the budget would have cut. */
static const double WIDTH_PER_EFFORT = 0.2, EPOCHS_PER_EFFORT = 0.3;
/* If the rival's error is below this, the candidates for noisy rows have no chance. */
static const double TOO_LITTLE_NOISE = 1e-4;
/* Above this error of the rival's, noise hides the rounding of single precision, which is faster.
 */
static const double SINGLE_PRECISION_ERROR = 0.01;
/* A narrower layer fills too few vectors of floats to gain much, unless its time goes to J'J. */
enum { FEWEST_SINGLE_UNITS = 32 };
/* Rates fall by these factors where steps add up: in unbounded units, and over several layers. */
static const double UNBOUNDED_RATE = 0.25, DEEP_RATE = 1.0 / 6;

/* Noise gives the idlest of many inputs a gradient of about this size, which sparsity must beat. */
static inline double bf_sparsity_scale(double inputs, double rows)
{
    return pow(log(1 + inputs), 0.7) / sqrt(rows);
}

/* ---- The candidate with bends ---- */

enum {
    LEAST_BENT_ROWS = 100, /* fewer cannot place a kink */
    BENT_UNITS = 64,       /* in each of two layers; more of either changes little */
    BENT_BATCH = 128,
    BENT_UPDATES = 2500, /* a table of any size gains little from more */
    LEAST_BENT_EPOCHS = 15,
    LEAST_KNOTS = 16, /* more rows can place more */
    MOST_KNOTS = 64,
    ROWS_PER_KNOT = 80,
    MOST_SMOOTH_INPUTS = 4, /* with more, and noise, it leaves one smooth layer little to win */
    BENT_ROUNDS = 4,        /* further members gain little for their time */
};
static const double BENT_WARM_UP = 0.03, BENT_AVERAGING = 0.1; /* parts of a run */
static const double BENT_SQUARE_DECAY = 0.97; /* so that a rare category's rate adapts */
static const double BENT_RATE = 0.02, BENT_DROPOUT = 0.03;
/* Log loss punishes a network that grows too sure, so classes need more restraint. */
static const double CLASS_DROPOUT = 0.1, LABEL_SMOOTHING = 0.02;
/* See bf_recipe. An early stop would flatter the held-out error, so noisy rows get more instead. */
static const double BENT_SHRINKAGE = 1.8, NOISY_SHRINKAGE = 10;
/* All of that is added from this error of the rival's, and from so many epochs. */
static const double FULL_NOISE = 0.25, FULL_EPOCHS = 200;
static const double CLASS_ROUNDS = 1.25; /* a factor: log loss gains more from further members */
/* An input is idle if it moves the rival's points by less than this part of what another does. */
static const double IDLE_REACH = 0.05;
static const double MOSTLY_IDLE =
    0.9; /* of the inputs; the rest then get a candidate of their own */
/* Effort buys updates by this power. What it leaves, and width, buys rounds. */
static const double BENT_UPDATES_PER_EFFORT = 0.6;
/* The work of a race on noisy rows, and of a smooth member in it, in members with bends. */
static const double BENT_RACE = 16, SMOOTH_BESIDE_BENT = 1;
static const double FEW_INPUTS_RACE = 1.75; /* a factor, for up to MOST_SMOOTH_INPUTS */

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
/* Later doublings are expected to gain at most this power of what the last one did. */
static const double EVEN_HOPE = 1.5;
/* Budgets for the search and for its check on other folds. They are larger for nearly exact data,
 * where no trained network will come near, and so none needs the time. */
static const double EVEN_BUDGET = 0.5, EVEN_EXACT_BUDGET = 2;
static const double EVEN_CHECK_BUDGET = 1.0 / 30, EVEN_EXACT_CHECK_BUDGET = 0.25;
/* Ridges to try, over error / rows, and what one may cost. Below the last error there is no noise
 * to tame. */
static const double EVEN_RIDGES[] = {1e-4, 0.1}, EVEN_RIDGE_COST = 1.1, NO_RIDGE_ERROR = 1e-16;

/* ---- Levels of error ---- */

static const double EVEN_EXACT = 1e-27;      /* about the rounding of that fit */
static const double LINEAR_EXACT = 1e-26;    /* and of a linear one, with room to spare */
static const double UNBEATABLE = 1e-14;      /* no trained network comes near */
static const double UNBEATABLE_RIVAL = 1e-9; /* nor near enough to be worth the time */
static const double NEARLY_EXACT = 1e-10;    /* a sign that there is no noise */

/* ---- The race ---- */

enum {
    MOST_ROUNDS = 16,
    BLEND_STEPS = 6,       /* shares come in few steps, so that a few rows cannot decide much */
    USUAL_COMMITTEE = 12,  /* the members that a candidate is scored as having */
    ENOUGH_EVIDENCE = 100, /* held-out rows, before a lone leader may end the race */
    MOST_LAST_WEIGHTS = 160000, /* in the members that are kept: about 4 MB of a file */
    COSTLY_PARTS = 8,           /* dropping a candidate must save 1 / this of a round */
};
/* What averaging is expected to gain is a difference of noisy sums, so it is trusted only up to
 * this part of a pair's loss. */
static const double MOST_AVERAGING_GAIN = 1.0 / 3;

/* The search for a factor on the logits, and the loss that it allows for, per unit of the factor.
 */
enum { MOST_SHARPNESS_STEPS = 30 };
static const double SHARPNESS_STEP = 1.05, COMING_MISS = 1.5;

/* A candidate drops out above this loss. A mean of n squares is uncertain by about sqrt(2 / n) of
 * itself, and more with heavy tails. And however small the leader's loss is, one bad row may be
 * still to come. */
static inline double bf_dropping_loss(double leader, double variance, double rows)
{
    return leader * (1 + 3 / sqrt(rows) + 50 / rows) + 0.03 * variance / rows;
}

/* The fewest held-out rows that can speak against the linear model. */
enum { LEAST_EVIDENCE = 5 };
/* The part of that model's loss by which a network clearly beats it. */
static const double CLEAR_MARGIN = 0.1;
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

/* ---- The smallest network within a bound ---- */

enum {
    MOST_BOUND_DEPTH = 3,
    BOUND_STEPS = 160,  /* of lm, in one round */
    BOUND_ROUNDS = 6,   /* for a pair that is near the bound and still gaining */
    ROUGH_UNITS = 8,    /* of the first networks, if they had one layer */
    BOUND_PATIENCE = 3, /* larger sizes in a row that may gain nothing */
    LEAST_HARD_ROWS = 64,
    MOST_HARD_ROWS = 1024,
    NEIGHBOUR_WORK = 200000000, /* in finding those rows' neighbours */
    PROBES_PER_ROW = 8,
    BOUND_LEVEL_PROBES = 2048,
    BOX_PROBES = 4096,
    LEAST_BOUND_ROWS = 2, /* held out */
    AMPLE_BOUND_ROWS = 100,
    FEW_DISCORDS = 20, /* at 1 probe in so many, the witnesses may differ by more than the bound */
    ALL_DEPTHS_SIZE = 100, /* parameters */
};
static const double BOUND_BUDGET = 1.5e12;
/* Factors: from one size to the next on the way up, and between the ends of the bisection. */
static const double BOUND_RISE = 1.5, SIZE_PRECISION = 1.1;
/* A probe in the box may lie this many times as far from the rows as they do from each other. */
static const double BOX_REACH = 1.5;
/* The part of the bound that a witness should keep. */
static const double WITNESS_EXCESS = 0.1;
/* Above ALL_DEPTHS_SIZE, a depth drops out once its worst error is this many times the best. */
static const double DEPTH_LAG = 10;
/* A pair trains on within the first factor of its goal. Any change must gain the second. */
static const double NEAR_BOUND = 5, BOUND_GAIN = 0.9;
/* No row's allowed error counts as more than 1 / this times the least. */
static const double LEAST_BOUND_WEIGHT = 1e-6;
/* The worst error at new points is larger than at the rows, and the more so the fewer are held
 * out. */
static const double BOUND_MARGIN = 1.3;

static inline double bf_held_out_margin(double rows)
{
    return BOUND_MARGIN + 8 / sqrt(rows);
}
