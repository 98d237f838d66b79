#include "terminal/output.h"

#include "terminal/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static char *target, *temporary;

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

G_GNUC_NORETURN static void cannot_write(const char *path)
{
    die(EXIT_DATA, "cannot write %s: %s", path ? path : "the output", g_strerror(errno));
}

static bool same_file(const char *path, const char *other)
{
    struct stat a, b;
    if (stat(path, &a) != 0)
        return strcmp(path, other) == 0;
    bool known = (is_standard(other) ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0;
    return known && S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void remove_temporary(void)
{
    if (temporary)
        unlink(temporary);
    g_clear_pointer(&temporary, g_free);
    g_clear_pointer(&target, g_free);
}

/* Beside the file that the path leads to, with its permissions; -1 for a device or a pipe. */
static int open_temporary(const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    errno = EISDIR;
    if (!*path || (exists && (S_ISDIR(old.st_mode) || access(path, W_OK) != 0)))
        cannot_write(path);
    if (exists && !S_ISREG(old.st_mode))
        return -1;
    target = exists ? realpath(path, NULL) : g_strdup(path);
    temporary = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, exists ? 0600 : 0666);
    if (descriptor < 0 || (exists && fchmod(descriptor, old.st_mode & 0777) != 0))
        cannot_write(path);
    return descriptor;
}

void output_check(const char *path, const char *const *keep)
{
    if (is_standard(path))
        return;
    for (; !*keep || **keep; keep++)
        if (*keep && same_file(path, *keep))
            die(EXIT_USAGE, "writing %s would destroy %s, which this command also uses", path,
                is_standard(*keep) ? "the input" : *keep);
    int descriptor = open_temporary(path);
    if (descriptor >= 0)
        close(descriptor);
    remove_temporary();
}

FILE *output_open(const char *path)
{
    if (is_standard(path))
        return stdout;
    atexit(remove_temporary);
    int descriptor = open_temporary(path);
    FILE *file = descriptor < 0 ? fopen(path, "we") : fdopen(descriptor, "w");
    if (!file)
        cannot_write(path);
    return file;
}

void output_verify(FILE *file)
{
    if (ferror(file))
        cannot_write(target);
}

void output_close(FILE *file)
{
    if (fflush(file) != 0 || ferror(file))
        cannot_write(target);
    if (file == stdout)
        return;
    if ((temporary && fsync(fileno(file)) != 0) || fclose(file) != 0 ||
        (temporary && rename(temporary, target) != 0))
        cannot_write(target);
    g_clear_pointer(&temporary, g_free);
    remove_temporary();
}
