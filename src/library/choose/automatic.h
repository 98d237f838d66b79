/* The default solver: it chooses the model as well as how to train it. */
#pragma once

#include "choose/look.h"

bool bf_fit_automatically(bf_fit *fit, const bf_look *look);
