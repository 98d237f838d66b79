#include "train/strata.h"

#include "model/classes.h"

#include <stdlib.h>

typedef struct entry {
    double fraction; /* of its class that comes before it */
    int64_t kind, place, row;
} entry;

static int in_order(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->fraction != b->fraction)
        return a->fraction < b->fraction ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Each class is spread evenly over the places. A rare one keeps away from the ends, so a small
 * held-out part leaves all of it to training. */
void bf_stratify(const bf_job *job, bf_places *places)
{
    if (places->grouped || places->latest || job->processes)
        return;
    const bf_samples *samples = places->samples;
    bf_local_pool pool = {.error = job->error};
    int64_t rows = samples->rows;
    entry *all = bf_allocate(&pool, rows, sizeof *all);
    double *counts = bf_doubles(&pool, 2 * samples->outputs);
    if (!all || !counts)
        return;
    double *seen = counts + samples->outputs;
    for (int64_t i = 0; i < rows; i++) {
        int64_t kind = bf_likeliest(bf_cell(samples, i, samples->inputs), samples->outputs);
        all[i] = (entry){0, kind, places->place[i], i};
        counts[kind]++;
    }
    qsort(all, (size_t)rows, sizeof *all, in_order);
    for (entry *e = all; e < all + rows; seen[e++->kind]++) {
        bool tied = e > all && e->kind == e[-1].kind && e->place == e[-1].place;
        e->fraction = tied ? e[-1].fraction : (seen[e->kind] + 0.5) / counts[e->kind];
    }
    qsort(all, (size_t)rows, sizeof *all, in_order);
    for (int64_t i = 0, first = 0; i < rows; i++) {
        first = in_order(&all[first], &all[i]) == 0 ? first : i;
        places->place[all[i].row] = first;
    }
}
