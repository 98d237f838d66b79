#include "table/classes.h"

#include "table/cell.h"
#include "terminal/message.h"

#include <math.h>

/* So many classes are believed however few the rows are. */
enum { FEW_CLASSES = 10 };

field *plan_classes(const plan *p)
{
    int target = plan_find(p, TARGET);
    return target >= 0 && field_at(p, target)->words ? field_at(p, target) : NULL;
}

/* In a column of numbers, 1.0 is the class 1, and a word is a slip unless the user said that the
 * column holds categories. Null for a missing cell, and on an error. */
static char *name_in_cell(const field *f, table *t, const char *text, GError **error)
{
    if (f->open && !f->literal && t->dialect.columns[f->index].kind != TEXT) {
        double number = NAN;
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        return table_number(t, f->index, &number, error) && !isnan(number)
                   ? g_strdup(g_ascii_formatd(digits, sizeof digits, "%.15g", number + 0.0))
                   : NULL;
    }
    if (marks_missing(&t->dialect, text) && !(f->literal && strcmp(text, "NA") == 0))
        return NULL;
    return g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
}

/* A later table may write a settled class's number in another way. */
static int code_of_number(const field *f, const table *t, const char *text)
{
    double number = 0, own = 0;
    for (unsigned w = 0; w < f->words->len; w++)
        if (read_number(text, t->dialect.mark, &number) == PLAIN_NUMBER &&
            read_number(f->words->pdata[w], '.', &own) == PLAIN_NUMBER && own == number)
            return (int)w;
    return -1;
}

/* The place of the present row's class among the field's words; NaN if it is missing. */
static bool read_class(field *f, table *t, double *value, GError **error)
{
    char spare[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = table_text(t, f->index, spare);
    if ((*value = field_find_word(f, text)) >= 0)
        return true;
    g_autofree char *name = name_in_cell(f, t, text, error);
    *value = name ? (double)field_find_word(f, name) : NAN;
    if (!name || *value >= 0)
        return !*error;
    if (!f->open)
        return (*value = code_of_number(f, t, text)) >= 0 ||
               table_fail(t, f->index, error, "the class \"%.60s\" was not seen in training", text);
    if (f->words->len == BENDFIT_MAX_CLASSES)
        return table_fail(t, f->index, error,
                          "the target has more than the limit of %d classes; name a column of "
                          "classes or of plain numbers with --target",
                          BENDFIT_MAX_CLASSES);
    *value = field_add_word(f, name);
    return true;
}

void field_use_classes(field *f)
{
    field_use_words(f);
    f->read_class = read_class;
}

int by_class(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    double x = 0, y = 0;
    x = read_number(a, '.', &x) == PLAIN_NUMBER ? x : INFINITY;
    y = read_number(b, '.', &y) == PLAIN_NUMBER ? y : INFINITY;
    return x != y ? (x > y) - (x < y) : strcmp(a, b);
}

/* Digits, with at most one slip among them, as in "1O.5" or "3..2". */
static bool is_nearly_a_number(const char *text)
{
    size_t digits = 0, others = 0;
    for (const char *c = text; *c; c++) {
        digits += g_ascii_isdigit(*c) != 0;
        others += !g_ascii_isdigit(*c) && !strchr(".,+-", *c);
    }
    return is_number(text) || (digits > 1 && others <= 1 && strpbrk(text, ".,"));
}

bool check_classes(const table *t, const field *f, int64_t rows, GError **error)
{
    unsigned count = f->words->len, numbers = 0;
    const char *word = NULL;
    for (unsigned w = 0; w < count; w++) {
        numbers += is_nearly_a_number(f->words->pdata[w]);
        word = word || is_number(f->words->pdata[w]) ? word : f->words->pdata[w];
    }
    if (count == 1)
        return fail(error, "%s: the target \"%s\" has only one class, \"%.40s\"", t->name, f->name,
                    (char *)f->words->pdata[0]);
    if (!f->literal && word && numbers > 2 && 2 * numbers > count)
        return fail(error,
                    "%s: the target \"%s\" mixes numbers with text such as \"%.40s\"; mend those "
                    "cells, name them with --missing or, if all are classes, name the column with "
                    "--categories",
                    t->name, f->name, word);
    return f->literal || count <= MAX(FEW_CLASSES, rows / 2) ||
           fail(error,
                "%s: the target \"%s\" has %u different values in %" PRId64
                " rows, too many to be classes; name another column with --target",
                t->name, f->name, count, rows);
}

void take_classes(field *f, const bendfit_model *model)
{
    field_use_classes(f);
    for (int64_t k = 0; bendfit_model_class(model, k); k++)
        field_add_word(f, bendfit_model_class(model, k));
    f->open = false;
}
