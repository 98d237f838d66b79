/* Models of classes. A user gives one column of labels, and the library works with a target of 0
 * or 1 for each class. The core's outputs f are logits, and the link is p = exp(f) / sum exp(f). */
#pragma once

#include "model/model.h"

/* The place of the first of the largest values. */
static inline int64_t bf_likeliest(const double *values, int64_t count)
{
    int64_t best = 0;
    for (int64_t k = 1; k < count; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}

/* A model with no family yet, with this loss and the data's columns. Its classes, if the loss has
 * any, are those of `start` or, if that is null, those of the data. */
bendfit_model *bf_model_for(const bf_job *job, const bendfit_data *data, const bf_loss *loss,
                            const bendfit_model *start);

/* For a model that has seen no data. Classes are named by their places. */
void bf_give_loss(bendfit_model *model, const bf_loss *loss);

/* Borrows the names, and ends with null. */
const char **bf_class_names(bf_pool *pool, const bendfit_model *model);

/* Each row's class, as a place among the model's outputs. Null on an error. */
const int *bf_match_classes(bf_pool *pool, const bendfit_model *model, const bendfit_data *data);

/* The data with a target for each of the model's outputs: itself, unless they are classes. Null on
 * an error. */
const bendfit_data *bf_spell_out_classes(bf_pool *pool, const bendfit_model *model,
                                         const bendfit_data *data);

/* Replaces an evaluated query's logits, and their Jacobian, by those of the probabilities. */
void bf_to_probabilities(const bf_query *query);

/* The same for the Hessian at the one row of a query, which need not be evaluated. */
void bf_curve_probabilities(bf_error *error, bf_query query, double *hessian);

/* For a model whose targets and loss are read; `classified` may be null. */
void bf_decode_classes(bendfit_model *model, const json_t *classified);
