/* What a fit did and how well, and the lists of facts that users read it from. */
#pragma once

#include "base/job.h"
#include "base/pool.h"

/* In the order shown; docs/library.md says what each means. */
// clang-format off
#define BF_REPORT_ENTRIES(NUMBER, TEXT) \
    NUMBER(rows) NUMBER(classes) \
    NUMBER(rows_set_aside) NUMBER(wild_cells) TEXT(solver) NUMBER(epochs) \
    NUMBER(updates) NUMBER(automatic) TEXT(choice) NUMBER(members) NUMBER(learning_rate) \
    NUMBER(batch_size) NUMBER(l2) NUMBER(bandwidth) NUMBER(tuning_rows) NUMBER(rank) \
    NUMBER(segments) NUMBER(max_error) NUMBER(train_mse) NUMBER(leave_one_out_mse) \
    NUMBER(validation_rows) NUMBER(validation_mse) NUMBER(between_levels_mse) \
    NUMBER(linear_validation_mse) NUMBER(validation_accuracy) \
    NUMBER(linear_validation_accuracy) NUMBER(worst_validation_error) \
    NUMBER(worst_validation_relative_error) NUMBER(between_rows_error) NUMBER(multiply_adds) \
    NUMBER(derivatives) NUMBER(wild_derivative_rows) TEXT(validation) NUMBER(dead_units) \
    NUMBER(saturated_units)
// clang-format on

/* What does not apply is NaN, null or BF_RUNNING. The texts are for people alone. With classes,
 * the errors that are named mse here are log losses, and are shown under that name. */
typedef struct bf_report {
#define BF_NUMBER(name) double name;
#define BF_TEXT(name) const char *name;
    BF_REPORT_ENTRIES(BF_NUMBER, BF_TEXT)
    bf_stop stop;
} bf_report;

enum { BF_MAX_FACTS = 48 };

typedef struct bf_facts {
    int count;
    bendfit_fact items[BF_MAX_FACTS];
} bf_facts;

bf_report bf_empty_report(void);

/* Each borrows the other's texts. */
void bf_render_report(const bf_report *report, bf_facts *facts);
bf_report bf_parse_report(const bf_facts *facts);

/* One that is absent has NaN and no text. */
bendfit_fact bf_find_fact(const bf_facts *facts, const char *name);

/* Copies the name and borrows the text, which is null for a number. It replaces a fact of the same
 * name, and passes over a number that is not finite. */
void bf_add_fact(bf_pool *pool, bf_facts *facts, const char *name, const char *text, double number);
