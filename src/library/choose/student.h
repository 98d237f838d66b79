/* A network that is taught the rival's predictions, between the rows as well as near them. It is as
 * calm as the rival, and holds none of the training inputs. */
#pragma once

#include "choose/guard.h"

/* Gives the fit's model its core. False, with no error, if the options or the budget allow none. */
bool bf_teach_student(const bf_fit *fit, const bf_guard *guard);

/* The rival's held-out predictions, moved by as much as the student differs from it there. */
bf_predictions bf_student_held_out(const bf_guard *guard, const bendfit_model *student);
