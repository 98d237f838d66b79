#include "train/split.h"

#include "base/random.h"
#include "train/copies.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_row(const bf_samples *samples, int64_t row, uint64_t hash)
{
    for (int64_t j = 0; j < bf_unweighted_size(samples); j++) {
        double value = samples->values[row * samples->pitch + j] + 0.0; /* -0 is 0 */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        hash = bf_mix(hash, bits);
    }
    return hash;
}

typedef struct labelled {
    uint64_t label;
    int64_t row;
} labelled;

static int by_label(const void *left, const void *right)
{
    uint64_t a = ((const labelled *)left)->label, b = ((const labelled *)right)->label;
    return (a > b) - (a < b);
}

static int64_t root_of(int64_t *parent, int64_t row)
{
    while (parent[row] != row)
        row = parent[row] = parent[parent[row]];
    return row;
}

/* Joins the sets of rows with equal labels. A set's root has its least key. */
static void join_equal(const uint64_t *labels, const uint64_t *keys, int64_t rows, labelled *sorted,
                       int64_t *parent)
{
    for (int64_t i = 0; i < rows; i++)
        sorted[i] = (labelled){labels[i], i};
    qsort(sorted, (size_t)rows, sizeof *sorted, by_label);
    for (int64_t i = 1; i < rows; i++) {
        if (sorted[i].label != sorted[i - 1].label)
            continue;
        int64_t a = root_of(parent, sorted[i].row), b = root_of(parent, sorted[i - 1].row);
        parent[keys[a] < keys[b] ? b : a] = keys[a] < keys[b] ? a : b;
    }
}

/* From each group's key, gives one key to rows that a chain of groups and copies connects. */
static void join_groups(bf_error *error, const uint64_t *hashes, int64_t rows, uint64_t *keys)
{
    bf_local_pool pool = {.error = error};
    labelled *sorted = bf_allocate(&pool, rows, sizeof *sorted);
    int64_t *parent = bf_allocate(&pool, rows, sizeof *parent);
    if (!parent)
        return;
    for (int64_t i = 0; i < rows; i++)
        parent[i] = i;
    join_equal(keys, keys, rows, sorted, parent);
    join_equal(hashes, keys, rows, sorted, parent);
    for (int64_t i = 0; i < rows; i++)
        keys[i] = keys[root_of(parent, i)];
}

/* A counting sort on the keys' leading bits; a few unrelated rows may tie, which does no harm. */
static void rank_keys(const bf_job *job, bf_pool *pool, const uint64_t *keys, bf_places *places)
{
    int bits = places->total < 64 ? 12 : 16;
    int64_t buckets = INT64_C(1) << bits, rows = places->samples->rows;
    double *before = bf_doubles(pool, buckets + 1);
    if (!before)
        return;
    for (int64_t i = 0; i < rows; i++)
        before[(keys[i] >> (64 - bits)) + 1]++;
    bf_sum(job, before, buckets + 1);
    for (int64_t b = 0; b < buckets; b++)
        before[b + 1] += before[b];
    for (int64_t i = 0; i < rows; i++)
        places->place[i] = (int64_t)before[keys[i] >> (64 - bits)];
}

static void place_at_random(const bf_job *job, const int64_t *groups, uint64_t seed,
                            bf_places *places)
{
    bf_local_pool pool = {.error = job->error};
    int64_t rows = places->samples->rows;
    uint64_t salt = bf_random_stream(seed, BF_FOR_FOLDS, 0, 0).state;
    uint64_t *hashes = bf_allocate(&pool, rows, sizeof *hashes);
    uint64_t *keys = groups ? bf_allocate(&pool, rows, sizeof *keys) : hashes;
    if (!keys || !hashes)
        return;
    /* Only equal rows count where processes would pick different rows to stand for near-copies, or
     * where chance would chain the groups of a dense table together. */
    for (int64_t i = 0; i < rows; i++) {
        hashes[i] =
            hash_row(places->samples, job->processes || groups ? i : places->first[i], salt);
        if (groups)
            keys[i] = bf_mix(salt, (uint64_t)groups[bf_origin(places->samples, i)]);
    }
    /* A chain through copies could cross processes unseen, so there the group alone decides. */
    if (groups && !job->processes)
        join_groups(job->error, hashes, rows, keys);
    for (int64_t i = 0; i < rows; i++) /* the least of many keys is not uniform */
        keys[i] = bf_mix(keys[i], 0);
    rank_keys(job, &pool, keys, places);
}

bool bf_find_places(const bf_job *job, bf_pool *pool, const bf_samples *samples,
                    const int64_t *groups, uint64_t seed, bool latest, bf_places *places)
{
    *places = (bf_places){.samples = samples, .grouped = groups != NULL, .latest = latest};
    int64_t before = bf_items_before(job, samples->rows, &places->total);
    places->first = bf_find_copies(pool, samples);
    places->place = bf_allocate(pool, samples->rows, sizeof *places->place);
    if (!places->place)
        return false;
    if (latest && groups)
        return bf_fail(job->error, BENDFIT_ERROR_OPTION,
                       "groups have no use when the latest rows are held out");
    if (!latest)
        place_at_random(job, groups, seed, places);
    for (int64_t i = 0; latest && i < samples->rows; i++)
        places->place[i] = places->total - 1 - before - i;
    return bf_ok(job->error);
}

static bool holds(bf_range range, int64_t place)
{
    return place >= range.first && place < range.first + range.count;
}

/* The used rows that are held out, or else those that are not. */
static bf_rows rows_on(const bf_job *job, bf_pool *pool, const bf_places *places, bf_range held_out,
                       bf_range used, bool held)
{
    const int64_t *place = places->place;
    int64_t count = 0;
    for (int64_t i = 0; i < places->samples->rows; i++)
        count += holds(used, place[i]) && holds(held_out, place[i]) == held;
    uint32_t *index = bf_allocate(pool, count + 1, sizeof *index);
    count = 0;
    for (int64_t i = 0; index && i < places->samples->rows; i++) {
        index[count] = (uint32_t)i;
        count += holds(used, place[i]) && holds(held_out, place[i]) == held;
    }
    return bf_rows_of(job, places->samples, index, count);
}

bf_split bf_split_at(const bf_job *job, bf_pool *pool, const bf_places *places, bf_range held_out,
                     bf_range used)
{
    bf_split split = {.train = rows_on(job, pool, places, held_out, used, false)};
    split.held_out = rows_on(job, pool, places, held_out, used, true);
    return split;
}

static bool drawn(int64_t row, double fraction)
{
    return (double)(bf_mix(0, (uint64_t)row) >> 11) * 0x1p-53 < fraction;
}

bf_rows bf_random_part(const bf_job *job, bf_pool *pool, const bf_rows *rows, double fraction)
{
    int64_t count = 0;
    for (int64_t i = 0; i < rows->count; i++)
        count += drawn(bf_row_number(rows, i), fraction);
    uint32_t *index = bf_allocate(pool, count, sizeof *index);
    count = 0;
    for (int64_t i = 0; index && i < rows->count; i++)
        if (drawn(bf_row_number(rows, i), fraction))
            index[count++] = (uint32_t)bf_row_number(rows, i);
    return bf_rows_of(job, rows->samples, index, count);
}
