#include "model/blanks.h"

#include <math.h>

void bf_complete_row(const bf_blanks *blanks, int64_t inputs, bool fill, double *row)
{
    for (int64_t m = 0; m < blanks->markers; m++)
        row[inputs + m] = isnan(row[blanks->marked[m]]) ? 1 : 0;
    for (int64_t j = 0; fill && blanks->fills && j < inputs; j++)
        row[j] = isnan(row[j]) ? blanks->fills[j] : row[j];
}

json_t *bf_encode_blanks(const bf_blanks *blanks, int64_t inputs)
{
    json_t *marked = json_array();
    for (int64_t m = 0; m < blanks->markers; m++)
        marked = bf_json_append(marked, json_integer(blanks->marked[m]));
    return json_pack("{so so so}", "fills", bf_json_numbers(blanks->fills, inputs, false), "marked",
                     marked, "draws", bf_json_numbers(blanks->draws, BF_DRAWS * inputs, false));
}

void bf_decode_blanks(bf_pool *pool, json_t *object, int64_t inputs, bf_blanks *blanks)
{
    json_t *fills = NULL, *marked = NULL, *draws = NULL;
    if (!bf_json_unpack(pool->error, object, "blanks", "{so so so}", "fills", &fills, "marked",
                        &marked, "draws", &draws))
        return;
    blanks->markers = (int64_t)json_array_size(marked);
    inputs -= blanks->markers;
    if (inputs < 1) {
        bf_damaged(pool->error, "marked", "is as long as the list of inputs");
        return;
    }
    blanks->fills = bf_doubles(pool, inputs);
    blanks->draws = bf_doubles(pool, BF_DRAWS * inputs);
    blanks->marked = bf_allocate(pool, blanks->markers, sizeof *blanks->marked);
    bf_json_read(pool->error, fills, "fills", inputs, false, blanks->fills);
    bf_json_read(pool->error, draws, "draws", BF_DRAWS * inputs, false, blanks->draws);
    for (int64_t m = 0; m < blanks->markers && bf_ok(pool->error); m++) {
        const json_t *item = json_array_get(marked, (size_t)m);
        blanks->marked[m] = json_integer_value(item);
        if (!json_is_integer(item) || blanks->marked[m] < 0 || blanks->marked[m] >= inputs)
            bf_damaged(pool->error, "marked", "lists an input that the model does not have");
    }
}
