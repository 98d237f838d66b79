/* The OpenBLAS that is loaded: its threads and its name. This file holds the library's only global
 * state. Debian can switch the build after linking, so the kind is asked at run time. */
#include "linalg/blas.h"
#include "linalg/block_sizes.h"

#include <cblas.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int callers, host_threads;

/* A progress callback may call the library again. */
static _Thread_local int depth;

/* The pthread build has one thread count for the process. The serial build may lack locks, so
 * callers take turns. The OpenMP build follows the region, which the crew sees to. */
bool bf_blas_enter(void)
{
    int build = openblas_get_parallel();
    if (depth++ > 0 || build == OPENBLAS_OPENMP)
        return build != OPENBLAS_SEQUENTIAL;
    pthread_mutex_lock(&lock);
    if (build == OPENBLAS_SEQUENTIAL)
        return false;
    if (callers++ == 0) {
        host_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
    return true;
}

void bf_blas_leave(void)
{
    int build = openblas_get_parallel();
    if (--depth > 0 || build == OPENBLAS_OPENMP)
        return;
    if (build != OPENBLAS_SEQUENTIAL) {
        pthread_mutex_lock(&lock);
        if (--callers == 0)
            openblas_set_num_threads(host_threads);
    }
    pthread_mutex_unlock(&lock);
}

bool bf_has_small_kernels(void)
{
    const char *core = openblas_get_corename();
    return strcmp(core, "SkylakeX") == 0 || strcmp(core, "Cooperlake") == 0 ||
           strcmp(core, "SapphireRapids") == 0;
}

void bf_blas_describe(bendfit_platform *platform)
{
    platform->blas = openblas_get_config();
    platform->blas_kernel = openblas_get_corename();
    platform->warning = NULL;
    if (strcmp(platform->blas_kernel, "Prescott") == 0 &&
        strcmp(platform->instructions, "baseline") != 0)
        platform->warning = "this OpenBLAS does not know the processor and uses its slow Prescott "
                            "kernels; a later release is several times faster";
}
