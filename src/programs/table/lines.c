#include "table/lines.h"

#include <glib.h>

enum { BITS = 64 };

static uint64_t bit_of(int64_t line)
{
    return (uint64_t)1 << (line % BITS);
}

void lines_add(line_map *map, int64_t line)
{
    if (line / BITS >= map->size) {
        int64_t size = 2 * (line / BITS + 1);
        map->words = g_renew(uint64_t, map->words, size);
        memset(map->words + map->size, 0, (size_t)(size - map->size) * sizeof *map->words);
        map->size = size;
    }
    map->words[line / BITS] |= bit_of(line);
}

void lines_remove(line_map *map, int64_t line)
{
    map->words[line / BITS] &= ~bit_of(line);
}

int64_t line_after(const line_map *map, int64_t line)
{
    do
        line++;
    while (!(map->words[line / BITS] & bit_of(line)));
    return line;
}

int64_t line_of_row(const line_map *map, int64_t row)
{
    if (!map->words)
        return row + 1;
    int64_t word = 0;
    while (__builtin_popcountll(map->words[word]) <= row)
        row -= __builtin_popcountll(map->words[word++]);
    int64_t line = word * BITS - 1;
    for (; row >= 0; row--)
        line = line_after(map, line);
    return line;
}
