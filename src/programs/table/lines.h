/* Where rows stand in their file: a bit for each line, which is set if a row begins there. */
#pragma once

#include <stdint.h>

typedef struct line_map {
    uint64_t *words;
    int64_t size;
} line_map;

void lines_add(line_map *map, int64_t line);
void lines_remove(line_map *map, int64_t line);

/* The line of the next row after this line, which may be 0. There must be such a row. */
int64_t line_after(const line_map *map, int64_t line);

/* Rows count from 0. With an empty map, row i is on line i + 1. */
int64_t line_of_row(const line_map *map, int64_t row);
