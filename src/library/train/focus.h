/* Rows without noise say the same many times over. A few for each parameter are enough, if they
 * include those that are hardest to fit. */
#pragma once

#include "base/random.h"
#include "train/driver.h"

/* The chosen rows, and so many more of `all`. A row's chance is in proportion to the model's square
 * error there or, without a model, the same for all. */
bf_rows bf_add_hard_rows(const bf_job *job, bf_pool *pool, const bendfit_model *model,
                         const bf_rows *all, const bf_rows *chosen, int64_t more,
                         bf_random *random);

/* About how many of the rows bf_train_focused trains on. */
double bf_focused_rows(const bf_recipe *recipe, const bf_samples *samples, double rows);

/* As bf_train, on chosen rows that grow in stages. They may be none at first, and end in the
 * model's pool. */
bf_outcome bf_train_focused(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                            const bf_rows *all, const bf_rows *validation, bf_rows *chosen);
