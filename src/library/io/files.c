#include "io/files.h"

#include "base/text.h"
#include "io/format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool cannot_read(bf_error *error, const char *path)
{
    return bf_fail(error, BENDFIT_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
}

const char *bf_save_text(bf_pool *pool, const bendfit_model *model)
{
    json_t *root = bf_encode_model(pool->error, model);
    const char *text = root ? bf_json_text(pool, root, JSON_INDENT(1)) : NULL;
    json_decref(root);
    return text;
}

void bf_set_metadata(bendfit_model *model, const char *text)
{
    json_error_t problem;
    json_t *value = text ? json_loads(text, JSON_DECODE_ANY, &problem) : NULL;
    if (text && !value)
        bf_fail(model->pool.error, BENDFIT_ERROR_ARGUMENT, "the metadata is not JSON: %s",
                problem.text);
    char *compact = value ? bf_json_text(&model->pool, value, JSON_COMPACT) : NULL;
    json_decref(value);
    if (bf_ok(model->pool.error))
        model->metadata = compact;
}

void bf_save_file(bf_error *error, const bendfit_model *model, const char *path)
{
    bf_local_pool pool = {.error = error};
    const char *text = bf_save_text(&pool, model);
    bendfit_file file;
    if (text && bf_open_file(error, path, &file)) {
        fputs(text, file.stream);
        bf_close_file(error, &file, true);
    }
}

static bool check_size(bf_error *error, double bytes)
{
    return bytes <= (double)BF_MAX_FILE_BYTES ||
           bf_fail(error, BENDFIT_ERROR_MEMORY, "the model has %.0f bytes, and the limit is %lld",
                   bytes, (long long)BF_MAX_FILE_BYTES);
}

static bendfit_model *decode(bf_error *error, json_t *root, const json_error_t *problem)
{
    if (!root) {
        bf_fail(error, BENDFIT_ERROR_FORMAT,
                "this is not a bendfit model, or it is damaged: line %d: %s", problem->line,
                problem->text);
        return NULL;
    }
    bendfit_model *model = bf_decode_model(error, root);
    json_decref(root);
    return model;
}

bendfit_model *bf_load_text(bf_error *error, const char *text, size_t length)
{
    json_error_t problem;
    if (!check_size(error, (double)length))
        return NULL;
    return decode(error, json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem), &problem);
}

typedef struct source {
    bf_error *error;
    const char *path;
    FILE *file;
    double bytes;
} source;

static size_t read_some(void *buffer, size_t size, void *argument)
{
    source *s = argument;
    size_t count = fread(buffer, 1, size, s->file);
    if (ferror(s->file))
        cannot_read(s->error, s->path);
    s->bytes += (double)count;
    return check_size(s->error, s->bytes) ? count : 0;
}

bendfit_model *bf_load_file(bf_error *error, const char *path)
{
    source s = {error, path, fopen(path, "rbe"), 0};
    if (!s.file) {
        cannot_read(error, path);
        return NULL;
    }
    struct stat status;
    json_error_t problem;
    bendfit_model *model = NULL;
    if (fstat(fileno(s.file), &status) != 0 || check_size(error, (double)status.st_size))
        model = decode(error, json_load_callback(read_some, &s, JSON_REJECT_DUPLICATES, &problem),
                       &problem);
    fclose(s.file);
    if (!model && error->status != BENDFIT_ERROR_FILE) {
        bf_error cause = *error;
        bf_format(error->text, sizeof error->text, "%s: %s", path, cause.text);
    }
    return model;
}
