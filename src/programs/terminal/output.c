#include "terminal/output.h"

#include "terminal/message.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bendfit_context *context;
static bendfit_file current;

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool same_file(const char *path, const char *other)
{
    struct stat a, b;
    if (stat(path, &a) != 0)
        return strcmp(path, other) == 0;
    bool known = (is_standard(other) ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0;
    return known && S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void discard_current(void)
{
    if (current.stream)
        bendfit_close_file(context, &current, false);
}

void output_check(const char *path, const char *const *keep)
{
    if (is_standard(path))
        return;
    for (; !*keep || **keep; keep++)
        if (*keep && same_file(path, *keep))
            die(EXIT_USAGE, "writing %s would destroy %s, which this command also uses", path,
                is_standard(*keep) ? "the input" : *keep);
    /* A pipe must not be tried: its reader would take the closing for the end of the output. */
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode) && !S_ISDIR(old.st_mode) &&
        access(path, W_OK) == 0)
        return;
    output_open(path);
    discard_current();
}

FILE *output_open(const char *path)
{
    if (is_standard(path))
        return stdout;
    context = context ? context : new_context();
    check(context, bendfit_open_file(context, path, &current));
    atexit(discard_current);
    return current.stream;
}

void output_close(FILE *file)
{
    if (file != stdout)
        check(context, bendfit_close_file(context, &current, true));
    else if (fflush(file) != 0 || ferror(file))
        die(EXIT_DATA, "cannot write the output: %s", g_strerror(errno));
}
