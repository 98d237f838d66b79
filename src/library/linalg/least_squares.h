/* Minimises |A c - Y|^2 + ridge |c|^2. Blocks of the rows of [A Y] are folded into one triangle by
 * QR, so memory does not grow with rows, and a deficient rank gives the shortest solution. dgelsd
 * solves the triangle unless that would take too long to wait for after a stop. */
#pragma once

#include "linalg/problem.h"

/* It polls through the whole of the job. The results belong to the pool. */
bool bf_solve_least_squares(const bf_job *job, bf_pool *pool, bf_least_squares *problem);

/* Replaces b by (A'A + ridge)^-1 b. There must be a triangle, of full rank. */
void bf_solve_normal_equations(const bf_least_squares *problem, double *b);

/* The leverage of rows 0, stride, 2 stride, ...: a row's residual over one minus its leverage is
 * the residual that it would have had if left out. Those that a stop leaves unknown are 1. Destroys
 * the triangle. */
bool bf_leverages(const bf_job *job, bf_least_squares *problem, int64_t count, int64_t stride,
                  double *leverages);
