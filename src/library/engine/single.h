/* Training in single precision. This is where doubles meet the second copy of the engine: it rounds
 * the scaled rows and the solver's state to floats, lays the network out for the wider vectors, and
 * later gives the state back. Every float is a double, so a resumed run starts from the same bits.
 */
#pragma once

#include "engine/stepper.h"

/* The parts of a bf_solver_state in double precision. */
typedef struct bf_double_state {
    double *theta, *vectors, *numbers;
    int64_t vector_count;
} bf_double_state;

typedef struct bf_single bf_single;

/* The solver may not be one that needs residuals. Null on an error, such as a value too large for a
 * float. */
bf_single *bf_single_new(bf_pool *pool, const bf_training *training, bf_double_state state);

bf_stepper *bf_single_stepper(const bf_single *single);

/* After the stepper's `join`, gives back the weights or the whole state. */
void bf_single_return(const bf_single *single, bool whole);
