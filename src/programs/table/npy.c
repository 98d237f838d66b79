/* The format: a magic string, two bytes of version, the header's length in two bytes (version 1)
 * or four, and a Python dictionary with the keys descr, fortran_order and shape. */
#include "table/npy.h"

#include "terminal/message.h"

#include <unistd.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, PREFIX_BYTES = 12, MAX_HEADER_BYTES = 65535 };

bool is_npy(int descriptor)
{
    char first[MAGIC_BYTES];
    return pread(descriptor, first, sizeof first, 0) == sizeof first &&
           memcmp(first, MAGIC, sizeof first) == 0;
}

/* The whole match and its groups, or null. */
static char **search(const char *pattern, const char *header)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

static bool read_header(npy_array *array, const char *header, const char *name, GError **error)
{
    g_auto(GStrv) type =
        search("['\"]descr['\"]: *['\"]([<>|=])(f[48]|[iu][1248]|b1)['\"]", header);
    g_auto(GStrv) order = search("['\"]fortran_order['\"]: *(True|False)", header);
    g_auto(GStrv) shape =
        search("['\"]shape['\"]: *\\((\\d{1,15})L?, *(?:(\\d{1,15})L?,? *)?\\)", header);
    if (!type)
        return fail(error, "%s: the array must hold plain integers, or floats of 32 or 64 bits",
                    name);
    if (!order || !shape)
        return fail(error, "%s: the array must have one or two dimensions", name);
    array->kind = type[2][0];
    array->bytes = type[2][1] - '0';
    array->swapped = *type[1] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<');
    array->rows = g_ascii_strtoll(shape[1], NULL, 10);
    array->columns = shape[2] ? g_ascii_strtoll(shape[2], NULL, 10) : 1;
    array->row_stride = *order[1] == 'T' ? 1 : array->columns;
    array->column_stride = *order[1] == 'T' ? array->rows : 1;
    return (array->rows > 0 && array->columns > 0) || fail(error, "%s has no rows", name);
}

bool npy_map(npy_array *array, int descriptor, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!(array->file = g_mapped_file_new_from_fd(descriptor, FALSE, &cause)))
        return fail(error, "%s", cause->message);
    const unsigned char *bytes = (const unsigned char *)g_mapped_file_get_contents(array->file);
    size_t size = g_mapped_file_get_length(array->file);
    size_t first = size >= PREFIX_BYTES && bytes[MAGIC_BYTES] == 1 ? 10 : PREFIX_BYTES, length = 0;
    for (size_t at = first; size >= PREFIX_BYTES && at-- > 8;)
        length = length << 8 | bytes[at];
    if (first + length > size || length > MAX_HEADER_BYTES)
        return fail(error, "%s: the array's header is cut short or damaged", name);
    g_autofree char *header = g_strndup((const char *)bytes + first, length);
    if (!read_header(array, header, name, error))
        return false;
    double needed = (double)array->rows * (double)array->columns * array->bytes;
    if (needed > (double)(size - first - length))
        return fail(error, "%s is cut short: its shape needs %.0f bytes, and it has %zu", name,
                    needed, size - first - length);
    array->data = (const char *)bytes + first + length;
    return true;
}

bool npy_holds_doubles(const npy_array *array)
{
    return array->kind == 'f' && array->bytes == sizeof(double) && !array->swapped &&
           (uintptr_t)array->data % sizeof(double) == 0;
}

double npy_at(const npy_array *array, int64_t row, int64_t column)
{
    int64_t index = row * array->row_stride + column * array->column_stride;
    if (npy_holds_doubles(array))
        return ((const double *)(const void *)array->data)[index];
    const unsigned char *at = (const unsigned char *)array->data + index * array->bytes;
    bool big_endian = array->swapped == (G_BYTE_ORDER == G_LITTLE_ENDIAN);
    union {
        uint64_t bits;
        double number;
    } wide = {0};
    for (int i = 0; i < array->bytes; i++)
        wide.bits = wide.bits << 8 | at[big_endian ? i : array->bytes - 1 - i];
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)wide.bits};
    if (array->kind == 'f')
        return array->bytes == 4 ? narrow.number : wide.number;
    int unused = (64 - 8 * array->bytes) % 64;
    return array->kind == 'i' ? (double)((int64_t)(wide.bits << unused) >> unused)
                              : (double)wide.bits;
}
