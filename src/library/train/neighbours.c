#include "train/neighbours.h"

bf_neighbours bf_find_neighbours(const bf_rows *rows, const double *inputs, int count)
{
    bf_neighbours near = {0};
    double distances[BF_MOST_NEIGHBOURS], farthest = INFINITY;
    for (int64_t i = 0; i < rows->count; i++) {
        const double *other = bf_row(rows, i);
        double distance = 0;
        for (int64_t j = 0; j < rows->samples->inputs; j++)
            distance += (inputs[j] - other[j]) * (inputs[j] - other[j]);
        if (!(distance > 0 && distance < farthest))
            continue;
        int at = near.count < count ? near.count++ : count - 1;
        for (; at > 0 && distances[at - 1] > distance; at--) {
            distances[at] = distances[at - 1];
            near.places[at] = near.places[at - 1];
        }
        distances[at] = distance;
        near.places[at] = i;
        farthest = near.count == count ? distances[count - 1] : INFINITY;
    }
    return near;
}
