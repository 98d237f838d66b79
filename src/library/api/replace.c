/* The one writer of files: it writes beside the file, and renames. */
#include "api/context.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof((bendfit_file *)0)->path >= PATH_MAX, "realpath needs this much room");

static bool cannot_write(bf_error *error, const char *path)
{
    return bf_fail(error, BENDFIT_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
}

/* Beside the file that the path leads to, and with that file's permissions. */
static int open_temporary(const char *path, const struct stat *old, bendfit_file *file)
{
    if (!*path || (old && (!realpath(path, file->path) || access(path, W_OK) != 0)))
        return -1;
    int descriptor = -1;
    for (int attempt = 0; attempt == 0 || (descriptor < 0 && errno == EEXIST); attempt++) {
        bf_format(file->temporary, sizeof file->temporary, "%s.%d-%d.tmp", file->path,
                  (int)getpid(), attempt);
        descriptor =
            open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    }
    if (descriptor >= 0 && old)
        fchmod(descriptor, old->st_mode & 0777);
    return descriptor;
}

bendfit_status bendfit_open_file(bendfit_context *context, const char *path, bendfit_file *file)
{
    if (!bf_begin(context) || !bf_require(context, path, "the path") ||
        !bf_require(context, file, "the place for the file"))
        return bf_status(context);
    *file = (bendfit_file){0};
    bf_format(file->path, sizeof file->path, "%s", path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int descriptor = exists && !S_ISREG(old.st_mode)
                         ? open(path, O_WRONLY | O_CLOEXEC)
                         : open_temporary(path, exists ? &old : NULL, file);
    if (descriptor >= 0 && (file->stream = fdopen(descriptor, "w")))
        return BENDFIT_OK;
    cannot_write(&context->error, path);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(file->temporary);
    }
    return bf_status(context);
}

bendfit_status bendfit_close_file(bendfit_context *context, bendfit_file *file, int keep)
{
    if (!bf_begin(context) || !bf_require(context, file ? file->stream : NULL, "the file"))
        return bf_status(context);
    bool replacing = *file->temporary;
    if (keep && (fflush(file->stream) != 0 || ferror(file->stream) ||
                 (replacing && fsync(fileno(file->stream)) != 0)))
        keep = cannot_write(&context->error, file->path);
    bool closed = fclose(file->stream) == 0;
    if (keep && (!closed || (replacing && rename(file->temporary, file->path) != 0)))
        keep = cannot_write(&context->error, file->path);
    if (replacing && !keep)
        unlink(file->temporary);
    file->stream = NULL;
    return bf_status(context);
}
