/* What one cell of a table says. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum number_form {
    NOT_A_NUMBER,
    PLAIN_NUMBER,
    GROUPED_NUMBER, /* its thousands are set off by the other of "." and "," */
} number_form;

/* `mark` is the decimal mark. Exponents may use Fortran's D. Values are correctly rounded. */
number_form read_number(const char *text, char mark, double *value);

/* With either decimal mark. */
bool is_number(const char *text);

/* A number with a currency sign, a per cent sign or a short unit, or as accountants write one. */
bool is_number_with_unit(const char *text);

/* In any letter case. The words end with null. */
bool is_among(const char *text, const char *const *words);
