#include "table/records.h"

#include "terminal/message.h"

enum { CHUNK = 1 << 17 };

bool records_open(records *file, int descriptor, const char *name, const char *encoding,
                  GError **error)
{
    *file = (records){.name = name,
                      .channel = g_io_channel_unix_new(descriptor),
                      .buffer = g_malloc0(CHUNK + 1),
                      .size = CHUNK,
                      .encoded = encoding != NULL,
                      .next_line = 1};
    g_io_channel_set_close_on_unref(file->channel, TRUE);
    if (g_io_channel_set_encoding(file->channel, encoding, NULL) != G_IO_STATUS_NORMAL)
        return fail(error, "--encoding %s: this system does not know that encoding", encoding);
    if (encoding)
        g_io_channel_set_buffer_size(file->channel, CHUNK);
    else
        g_io_channel_set_buffered(file->channel, FALSE);
    return true;
}

void records_close(records *file)
{
    g_clear_pointer(&file->channel, g_io_channel_unref);
    g_clear_pointer(&file->buffer, g_free);
}

static bool not_text(const records *file, GError **error)
{
    return fail_at(error, file->name, file->next_line,
                   "this is not %s; save the table as CSV in UTF-8, or "
                   "name its encoding, as in --encoding windows-1252 or --encoding utf-16",
                   file->encoded ? "text in that encoding" : "UTF-8 text");
}

/* Moves the unread text to the front, and reads more after it. */
static bool refill(records *file, GError **error)
{
    file->end -= file->start;
    memmove(file->buffer, file->buffer + file->start, file->end);
    file->start = 0;
    if (file->end > MAX_LINE_BYTES)
        return fail_at(error, file->name, file->next_line,
                       "the line is longer than the limit of %d bytes, or a quote is never closed",
                       MAX_LINE_BYTES);
    if (file->end > file->size / 2)
        file->buffer = g_realloc(file->buffer, (file->size *= 2) + 1);
    g_autoptr(GError) cause = NULL;
    /* A long line is scanned anew after each refill, so each must add as much again. */
    for (size_t wanted = 2 * file->end + 1;
         file->end < MIN(wanted, file->size - 8) && !file->finished;) {
        size_t count = 0;
        GIOStatus status = g_io_channel_read_chars(file->channel, file->buffer + file->end,
                                                   file->size - file->end, &count, &cause);
        file->end += count;
        file->finished = status == G_IO_STATUS_EOF || status == G_IO_STATUS_ERROR;
    }
    file->buffer[file->end] = '\0';
    if (cause && cause->domain == G_CONVERT_ERROR)
        return not_text(file, error);
    return !cause || fail(error, "cannot read %s: %s", file->name, cause->message);
}

/* Where the record ends, or the zero byte that cut it short. A quote opens only at the start of a
 * cell, so that inch marks are harmless. */
static char *find_end(char *text, int64_t *breaks, bool *quoted)
{
    *quoted = false;
    *breaks = 0;
    for (char *at = text;; at++) {
        at += strcspn(at, *text == '#' ? "\r\n" : "\r\n\"");
        if (*at == '\0' || (*at != '"' && !*quoted))
            return at;
        if (*at != '"')
            *breaks += *at == '\n' || at[1] != '\n';
        else if (*quoted && at[1] == '"')
            at++;
        else
            *quoted = !*quoted && (at == text || strchr(",;|\t ", at[-1]));
    }
}

static bool is_utf8(const char *text, size_t length)
{
    unsigned char all = 0; /* a loop that the compiler vectorises settles nearly every line */
    for (size_t i = 0; i < length; i++)
        all |= (unsigned char)text[i];
    return all < 0x80 || g_utf8_validate_len(text, length, NULL);
}

bool records_next(records *file, record *out, GError **error)
{
    for (;;) {
        char *text = file->buffer + file->start, *limit = file->buffer + file->end;
        if (file->next_line == 1 && g_str_has_prefix(text, "\xef\xbb\xbf"))
            text += 3;
        int64_t breaks = 0;
        bool quoted = false;
        char *end = find_end(text, &breaks, &quoted);
        if (end < limit && *end == '\0')
            return not_text(file, error);
        if (!file->finished && end + (*end == '\r') >= limit) {
            if (!refill(file, error))
                return false;
            continue;
        }
        if (!is_utf8(text, (size_t)(end - text)))
            return not_text(file, error);
        if (quoted)
            return fail_at(error, file->name, file->next_line, "a quote is never closed");
        if (text == limit)
            return false;
        *out = (record){text, file->next_line};
        file->next_line += 1 + breaks;
        file->start =
            (size_t)(end - file->buffer) + (*end != '\0') + (*end == '\r' && end[1] == '\n');
        *end = '\0';
        return true;
    }
}
