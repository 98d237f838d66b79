/* Which inputs a model uses, and how. docs/methods.md gives the method and its reasons.
 *
 * An input's curve is its accumulated local effect A (Apley and Zhu 2020). What the curve misses is
 * measured by giving each row x the value v of a donor, a row that is like it in related inputs:
 *
 *     total = variance of A(x) + mean of (f(x with v) - f(x) - A(v) + A(x))^2 / 2
 *
 * For independent inputs that is Sobol's total effect. For a sum of curves it is the variance of
 * the input's own, however the inputs are correlated. */
#pragma once

#include "model/model.h"

/* Rows drawn in proportion to their weights, so that all count alike. */
typedef struct bf_drawn {
    const bf_job *job;
    const bendfit_model *model;
    int64_t rows, inputs, outputs;
    int64_t distinct, *sources; /* a heavy row of the data may be drawn many times */
    double *x, *f;              /* f: the predictions, in scaled units or as logits */
    double *changed;            /* room for another x */
} bf_drawn;

/* A numeric input or a category, which is a run of inputs. Its curve has `points`: rising values,
 * or the category's values, and then one more for blanks. */
typedef struct bf_subject {
    const bendfit_column *column;
    int64_t first, count, points;
    double *values;
    double *places; /* of each row among the points; a number may lie between two */
    double *curve;  /* (points + 1) x outputs, in scaled units, with a mean of 0 over the rows */
} bf_subject;

/* effect.c */

/* Predicts the first rows of `changed`, in scaled units. */
void bf_predict_changed(const bf_drawn *d, int64_t rows, double *f);

/* The first sets the points and places, and the second the curve. */
void bf_place_rows(bf_pool *pool, const bf_drawn *d, bf_subject *s);
void bf_find_effect(bf_pool *pool, const bf_drawn *d, bf_subject *s);

/* One output's curve at a row. */
double bf_effect_at(const bf_drawn *d, const bf_subject *s, int64_t row, int64_t output);

/* donors.c: for each subject in turn, a donor for each row. Null on an error. */
int64_t *bf_find_donors(bf_pool *pool, const bf_drawn *d, const bf_subject *subjects, int64_t count,
                        uint64_t seed);

/* explanation.c. The result is in the pool. */
void bf_explain(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                const bendfit_data *data, uint64_t seed, bendfit_explanation *result);
