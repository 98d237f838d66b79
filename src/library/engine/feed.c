#include "engine/feed.h"

/* Small batches share one look-up. */
enum { LEAST_LOOK_UP = 64 };

bf_feed bf_feed_new(const bf_job *job, bf_pool *pool, const bf_rows *rows, int64_t most)
{
    return (bf_feed){rows, job->kernels,
                     .numbers = bf_allocate(pool, bf_max(most, LEAST_LOOK_UP), sizeof(uint32_t))};
}

static const bf_real *table_of(const bf_feed *feed)
{
    return feed->rows->samples->BF_BY_PRECISION(values, singles);
}

static const uint32_t *shuffled_numbers(bf_feed *feed, bf_shuffle shuffle, bf_range places)
{
    bf_range *known = &feed->known;
    if (feed->key != shuffle.key || places.first < known->first ||
        places.first + places.count > known->first + known->count) {
        feed->key = shuffle.key;
        *known = (bf_range){places.first, bf_min(bf_max(places.count, LEAST_LOOK_UP),
                                                 shuffle.count - places.first)};
        feed->kernels->shuffled(shuffle, feed->rows->index, known->first, known->count,
                                feed->numbers);
    }
    return feed->numbers + (places.first - known->first);
}

bf_operand bf_feed_rows(bf_feed *feed, bf_shuffle shuffle, bf_range places, bf_real *room)
{
    const bf_samples *samples = feed->rows->samples;
    const uint32_t *numbers = feed->rows->index ? feed->rows->index + places.first : NULL;
    if (shuffle.count > 0)
        numbers = shuffled_numbers(feed, shuffle, places);
    if (!numbers || places.count == 1)
        return (bf_operand){table_of(feed) + (numbers ? *numbers : places.first) * samples->pitch,
                            samples->pitch};
    feed->kernels->gather(table_of(feed), samples->pitch, numbers, places.count, room);
    return (bf_operand){room, samples->pitch};
}

void bf_feed_ahead(bf_feed *feed, bf_shuffle shuffle, bf_range places, int half)
{
    places.count = bf_min(places.count, shuffle.count - places.first);
    bf_range part = bf_part(places.count, 2, half);
    if (part.count > 0)
        feed->kernels->fetch(table_of(feed), feed->rows->samples->pitch,
                             shuffled_numbers(feed, shuffle, places) + part.first, part.count);
}
