/* Saving and loading. */
#include "api/context.h"
#include "io/files.h"

bendfit_status bendfit_set_metadata(bendfit_context *context, bendfit_model *model,
                                    const char *json)
{
    if (bf_begin_change(context, model))
        bf_set_metadata(model, json);
    return bf_status(context);
}

bendfit_status bendfit_save(bendfit_context *context, const bendfit_model *model, const char *path)
{
    if (bf_begin_using(context, model) && bf_require(context, path, "the path"))
        bf_save_file(&context->error, model, path);
    return bf_status(context);
}

bendfit_status bendfit_load(bendfit_context *context, const char *path, bendfit_model **model)
{
    if (bf_begin_making(context, model) && bf_require(context, path, "the path"))
        *model = bf_load_file(&context->error, path);
    return bf_status(context);
}

bendfit_status bendfit_save_text(bendfit_context *context, const bendfit_model *model,
                                 const char **text)
{
    if (bf_begin_using(context, model) && bf_require(context, text, "the place for the text")) {
        bf_pool_free(&context->text_pool);
        *text = bf_save_text(&context->text_pool, model);
    }
    return bf_status(context);
}

bendfit_status bendfit_load_text(bendfit_context *context, const char *text, size_t length,
                                 bendfit_model **model)
{
    if (bf_begin_making(context, model) && bf_require(context, text, "the text"))
        *model = bf_load_text(&context->error, text, length);
    return bf_status(context);
}

bendfit_status bendfit_open_file(bendfit_context *context, const char *path, bendfit_file *file)
{
    if (bf_begin(context) && bf_require(context, path, "the path") &&
        bf_require(context, file, "the place for the file"))
        bf_open_file(&context->error, path, file);
    return bf_status(context);
}

bendfit_status bendfit_close_file(bendfit_context *context, bendfit_file *file, int keep)
{
    if (bf_begin(context) && bf_require(context, file ? file->stream : NULL, "the file"))
        bf_close_file(&context->error, file, keep);
    return bf_status(context);
}
