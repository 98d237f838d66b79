/* libFuzzer target for the table reader. With -DARRAY, every input is made a NumPy file. */
#include "table/dataset.h"
#include "terminal/message.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("table", 0);
#ifdef ARRAY
    g_assert(write(descriptor, "\x93NUMPY", 6) == 6);
#endif
    g_assert(write(descriptor, bytes, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    /* The length picks the flags. */
    table_flags how = {.header = size % 7 == 1   ? "yes"
                                 : size % 7 == 2 ? "no"
                                                 : NULL,
                       .decimal = size % 11 == 1 ? "," : NULL};
    column_flags which = {.lags = size % 3 == 0 ? 2 : 0};
    g_autoptr(GError) error = NULL;
    table *t = table_open(path, &how, &error);
    g_autoptr(plan) p = t ? plan_choose(&t->dialect, &which, &error) : NULL;
    g_autoptr(dataset) set = p ? dataset_load(t, p, &error) : NULL;
    if (t && !p)
        table_free(t);
    g_assert((set == NULL) == (error != NULL));
    if (set) {
        g_free(plan_save(p));
        g_free(series_date(&set->series, 3));
    }
    close(descriptor);
    return 0;
}
