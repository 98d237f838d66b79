/* A model to and from files and memory. */
#include "api/context.h"
#include "base/text.h"
#include "io/format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bendfit_status bendfit_set_metadata(bendfit_context *context, bendfit_model *model,
                                    const char *json)
{
    if (!bf_begin_using(context, model))
        return bf_status(context);
    model->pool.error = &context->error;
    json_error_t problem;
    json_t *value = json ? json_loads(json, JSON_DECODE_ANY, &problem) : NULL;
    if (json && !value)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "the metadata is not JSON: %s",
                problem.text);
    char *compact = value ? bf_json_text(&model->pool, value, JSON_COMPACT) : NULL;
    json_decref(value);
    if (bf_ok(&context->error))
        model->metadata = compact;
    return bf_status(context);
}

static const char *text_of(bf_pool *pool, const bendfit_model *model)
{
    json_t *root = bf_encode_model(pool->error, model);
    const char *text = root ? bf_json_text(pool, root, JSON_INDENT(1)) : NULL;
    json_decref(root);
    return text;
}

bendfit_status bendfit_save(bendfit_context *context, const bendfit_model *model, const char *path)
{
    if (!bf_begin_using(context, model) || !bf_require(context, path, "the path"))
        return bf_status(context);
    bf_local_pool pool = {.error = &context->error};
    const char *text = text_of(&pool, model);
    bendfit_file file;
    if (!text || bendfit_open_file(context, path, &file) != BENDFIT_OK)
        return bf_status(context);
    fputs(text, file.stream);
    return bendfit_close_file(context, &file, true);
}

bendfit_status bendfit_save_text(bendfit_context *context, const bendfit_model *model,
                                 const char **text)
{
    if (bf_begin_using(context, model) && bf_require(context, text, "the place for the text")) {
        bf_pool_free(&context->text_pool);
        *text = text_of(&context->text_pool, model);
    }
    return bf_status(context);
}

static bool check_size(bf_error *error, double bytes)
{
    return bytes <= (double)BF_MAX_FILE_BYTES ||
           bf_fail(error, BENDFIT_ERROR_MEMORY, "the model has %.0f bytes, and the limit is %lld",
                   bytes, (long long)BF_MAX_FILE_BYTES);
}

/* Takes over the root, which is null if the text was not JSON. */
static bendfit_model *decode(bf_error *error, json_t *root, const json_error_t *problem)
{
    if (!root)
        bf_fail(error, BENDFIT_ERROR_FORMAT,
                "this is not a bendfit model, or it is damaged: line %d: %s", problem->line,
                problem->text);
    bendfit_model *model = root ? bf_decode_model(error, root) : NULL;
    json_decref(root);
    return model;
}

bendfit_status bendfit_load_text(bendfit_context *context, const char *text, size_t length,
                                 bendfit_model **model)
{
    json_error_t problem;
    if (bf_begin_making(context, model) && bf_require(context, text, "the text") &&
        check_size(&context->error, (double)length))
        *model = decode(&context->error, json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem),
                        &problem);
    return bf_status(context);
}

typedef struct source {
    bf_error *error;
    const char *path;
    FILE *file;
    double bytes;
} source;

static bendfit_status cannot_read(const source *s)
{
    bf_fail(s->error, BENDFIT_ERROR_FILE, "cannot read %s: %s", s->path, strerror(errno));
    return s->error->status;
}

static size_t read_some(void *buffer, size_t size, void *argument)
{
    source *s = argument;
    size_t count = fread(buffer, 1, size, s->file);
    if (ferror(s->file))
        cannot_read(s);
    s->bytes += (double)count;
    return check_size(s->error, s->bytes) ? count : 0;
}

bendfit_status bendfit_load(bendfit_context *context, const char *path, bendfit_model **model)
{
    if (!bf_begin_making(context, model) || !bf_require(context, path, "the path"))
        return bf_status(context);
    bf_error *error = &context->error;
    source s = {error, path, fopen(path, "rbe"), 0};
    if (!s.file)
        return cannot_read(&s);
    struct stat status;
    json_error_t problem;
    if (fstat(fileno(s.file), &status) != 0 || check_size(error, (double)status.st_size))
        *model = decode(error, json_load_callback(read_some, &s, JSON_REJECT_DUPLICATES, &problem),
                        &problem);
    fclose(s.file);
    if (!*model && error->status != BENDFIT_ERROR_FILE) {
        bf_error cause = *error;
        bf_format(error->text, sizeof error->text, "%s: %s", path, cause.text);
    }
    return bf_status(context);
}
