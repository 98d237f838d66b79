/* The basis functions of a linear model, on scaled inputs u.
 *     poly:d     all products of Chebyshev polynomials of total degree at most d; plain powers if
 *                there is no intercept, since only they vanish at 0
 *     fourier:k  sin(j pi u) and cos(j pi u) for j = 1..k, for each input
 *     gauss:k    k bumps spread evenly over [-1, 1], as wide as they are apart, for each input */
#pragma once

#include "base/pool.h"

typedef enum bf_basis_kind { BF_POLY, BF_FOURIER, BF_GAUSS } bf_basis_kind;

typedef struct bf_basis_choice {
    bf_basis_kind kind;
    int64_t order;
    bool intercept;
} bf_basis_choice;

static const bf_basis_choice BF_PLAIN_BASIS = {BF_POLY, 1, true};

enum { BF_MAX_ORDER = 1000, BF_MAX_DEGREE = 100, BF_MAX_TERMS = 20000 };

/* An earlier term, all of whose inputs come before this one, times one function of one input. */
typedef struct bf_term {
    int32_t parent, input, function;
    int32_t raised; /* in a polynomial, the term with one more power of `input` */
} bf_term;

/* Term 0 is the constant, even in a model that leaves it out. */
typedef struct bf_basis {
    bf_basis_choice choice;
    int64_t inputs, functions; /* for each input, counting the constant */
    int64_t count;
    bf_term *terms;
} bf_basis;

/* Null past the last. */
const char *bf_basis_name(int kind);

bool bf_basis_new(bf_pool *pool, bf_basis *basis, bf_basis_choice choice, int64_t inputs);

/* Whether the terms are just 1 and the inputs. */
static inline bool bf_basis_is_plain(bf_basis_choice choice)
{
    return choice.kind == BF_POLY && choice.order == 1;
}

/* Fills an inputs x functions table with the functions' values, followed by one such table for
 * each of the first `derivatives` derivatives. */
void bf_basis_tables(const bf_basis *basis, const double *u, int derivatives, double *tables);

/* Writes all terms from the table of values, which a plain basis does not need. */
void bf_basis_values(const bf_basis *basis, const double *u, const double *table, double *values);

/* Which function of this input is a factor of the term. */
int64_t bf_basis_factor(const bf_basis *basis, int64_t term, int64_t input);
