/* Results, which commands build as JSON values, as text, CSV or JSON. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Whole numbers become integers, and NaN and infinities null. */
json_t *number(double value);
json_t *number_list(const double *values, int64_t count);
void put_number(json_t *object, const char *key, double value);
void put_text(json_t *object, const char *key, const char *text); /* nothing for a null text */

/* Appends an empty object to the array, and returns it. */
json_t *add_row(json_t *rows);

void print_json(FILE *out, const json_t *value);

/* A line for each member. An array of objects is a table, and an object is a section. */
void print_report(FILE *out, json_t *report);

/* Aligned text, with the members of the first row as columns; nothing if there are no rows. */
void print_table(FILE *out, const json_t *rows);

/* Removes the members that are null in every row. */
void drop_empty_columns(json_t *rows);

/* The columns are the members of the first row. */
void print_csv(FILE *out, const json_t *rows);

/* One CSV cell that a spreadsheet will take for text. */
void print_csv_text(FILE *out, const char *text);

/* With enough digits to read back the same; nothing for NaN. */
void print_exact(FILE *out, double value);
