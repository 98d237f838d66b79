/* Output files, which are replaced whole or not at all. Every failure ends the program. */
#pragma once

#include <stdio.h>

/* Before any long work: the path can be written, and is none of the files to keep. The list ends
 * with "", and may hold nulls. A null path needs no check. */
void output_check(const char *path, const char *const *keep);

/* One at a time. Null and "-" are standard output. */
FILE *output_open(const char *path);
void output_close(FILE *file);
