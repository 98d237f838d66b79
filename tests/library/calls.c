/* What the library calls. The linker sends its allocations and its BLAS calls through here. */
#include "support.h"

#include <cblas.h>
#include <stdatomic.h>

static atomic_llong allocations, failing, live, bytes, gemms, gers, gemvs, single_gemms,
    single_gers;
static atomic_bool watching;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern __typeof__(calloc) __real_calloc, __wrap_calloc;
extern __typeof__(free) __real_free, __wrap_free;
extern __typeof__(cblas_dgemm) __real_cblas_dgemm, __wrap_cblas_dgemm;
extern __typeof__(cblas_dger) __real_cblas_dger, __wrap_cblas_dger;
extern __typeof__(cblas_dgemv) __real_cblas_dgemv, __wrap_cblas_dgemv;
extern __typeof__(cblas_sgemm) __real_cblas_sgemm, __wrap_cblas_sgemm;
extern __typeof__(cblas_sger) __real_cblas_sger, __wrap_cblas_sger;

void *__wrap_calloc(size_t count, size_t size)
{
    if (watching && ++allocations == failing)
        return NULL;
    live += watching;
    bytes += watching ? (long long)(count * size) : 0;
    return __real_calloc(count, size);
}

void __wrap_free(void *block)
{
    live -= watching && block;
    __real_free(block);
}

void __wrap_cblas_dgemm(enum CBLAS_ORDER order, enum CBLAS_TRANSPOSE ta, enum CBLAS_TRANSPOSE tb,
                        blasint m, blasint n, blasint k, double alpha, const double *a, blasint lda,
                        const double *b, blasint ldb, double beta, double *c, blasint ldc)
{
    gemms++;
    __real_cblas_dgemm(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void __wrap_cblas_dger(enum CBLAS_ORDER order, blasint m, blasint n, double alpha, const double *x,
                       blasint incx, const double *y, blasint incy, double *a, blasint lda)
{
    gers++;
    __real_cblas_dger(order, m, n, alpha, x, incx, y, incy, a, lda);
}

void __wrap_cblas_dgemv(enum CBLAS_ORDER order, enum CBLAS_TRANSPOSE ta, blasint m, blasint n,
                        double alpha, const double *a, blasint lda, const double *x, blasint incx,
                        double beta, double *y, blasint incy)
{
    gemvs++;
    __real_cblas_dgemv(order, ta, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

void __wrap_cblas_sgemm(enum CBLAS_ORDER order, enum CBLAS_TRANSPOSE ta, enum CBLAS_TRANSPOSE tb,
                        blasint m, blasint n, blasint k, float alpha, const float *a, blasint lda,
                        const float *b, blasint ldb, float beta, float *c, blasint ldc)
{
    single_gemms++;
    __real_cblas_sgemm(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void __wrap_cblas_sger(enum CBLAS_ORDER order, blasint m, blasint n, float alpha, const float *x,
                       blasint incx, const float *y, blasint incy, float *a, blasint lda)
{
    single_gers++;
    __real_cblas_sger(order, m, n, alpha, x, incx, y, incy, a, lda);
}
// NOLINTEND(bugprone-reserved-identifier)

static void watch(long long failure)
{
    allocations = live = bytes = 0;
    failing = failure;
    watching = true;
}

START_TEST(training_goes_through_blas)
{
    bendfit_data data = sample(100, 2, saddle, 0);
    configure("solver=sgd epochs=1 batch-size=10");
    fit(&data);
    ck_assert(gemms >= 20 && gers == 0);
    gemms = 0;
    configure("solver=sgd epochs=1 batch-size=1");
    fit(&data);
    ck_assert(gemms >= 15 && gers == 0);
    configure("solver=sgd epochs=1 batch-size=1 momentum=0.5");
    fit(&data);
    ck_assert(gers == 100 && gemvs >= 100 && single_gemms == 0);
    configure("solver=sgd epochs=1 batch-size=10 precision=single");
    fit(&data);
    configure("solver=adam epochs=1 batch-size=1 precision=single");
    fit(&data);
    ck_assert(single_gemms == 20 && single_gers == 100 && gers == 100);
}
END_TEST

START_TEST(the_training_loop_allocates_nothing)
{
    static const char *const solvers[] = {"sgd", "adam", "lbfgs", "lm"};
    bendfit_data data = sample(2000, 2, saddle, 0.1);
    long long counts[2];
    for (int i = 0; i < 2; i++) {
        bendfit_model *model = NULL;
        configure("solver=%s hidden=8 validation=0.2 epochs=%d", solvers[_i], i ? 20 : 2);
        watch(0);
        bendfit_fit(context, &data, &model);
        watching = false;
        counts[i] = allocations;
        ck_assert_ptr_nonnull(keep(model));
    }
    ck_assert_int_eq(counts[0], counts[1]);
}
END_TEST

START_TEST(one_row_allocates_nothing)
{
    bendfit_data data = positive_table(50, 3, 2);
    configure("%s", EVERY_MODEL[_i]);
    const bendfit_model *model = fit(&data);
    double y[2], slopes[6];
    watch(0);
    bendfit_status status = bendfit_predict_row(context, model, data.x.data, y, slopes, &(int){0});
    watching = false;
    ck_assert(status == BENDFIT_OK && allocations == 0);
}
END_TEST

START_TEST(a_million_rows_through_a_thousand_units_need_little_memory)
{
    enum { ROWS = 1000000 };
    bendfit_model *model = NULL;
    configure("hidden=1000 activation=relu threads=2");
    OK(bendfit_model_new(context, 1, 1, random_numbers(3001, 1), &model));
    double *x = numbers(ROWS), *y = numbers(ROWS);
    watch(0);
    bendfit_status status =
        bendfit_predict(context, model, bendfit_rows(x, ROWS, 1), bendfit_into(y, ROWS, 1));
    watching = false;
    ck_assert(status == BENDFIT_OK && y[ROWS - 1] == y[0] && y[0] != 0);
    ck_assert_int_lt(bytes, 16000000);
    keep(model);
}
END_TEST

typedef struct story {
    const char *options[4][2];
    int64_t rows;
    enum { USE, RESUME, STUDY, CURVE, CHOICE, SLOPES } plot;
} story;

static bendfit_status use(bendfit_context *own, bendfit_model *model, const bendfit_data *data)
{
    double y[3][40], hessian[1];
    bendfit_matrix x = data->x;
    x.rows = x.rows < 8 ? x.rows : 8;
    bendfit_errors errors;
    bendfit_status status = bendfit_jacobian(own, model, x, bendfit_into(y[0], x.rows, 1),
                                             bendfit_into(y[1], x.rows, 1));
    status = status ? status : bendfit_hessian(own, model, x.data, hessian);
    status = status ? status : bendfit_evaluate(own, model, data, &errors, NULL);
    return status ? status : bendfit_diagnose(own, model, data);
}

static bendfit_status resume(bendfit_context *own, bendfit_model *model, const bendfit_data *data)
{
    const char *text = NULL;
    bendfit_model *loaded = NULL, *resumed = NULL;
    double loss = 0, gradient[64];
    bendfit_status status = bendfit_set_metadata(own, model, "[1]");
    status = status ? status : bendfit_save_text(own, model, &text);
    status = status ? status : bendfit_load_text(own, text, strlen(text), &loaded);
    if (!status && bendfit_model_shape(loaded).activation)
        status = bendfit_fit_from(own, data, loaded, &resumed);
    status = status || !resumed ? status : bendfit_loss(own, resumed, data, NULL, &loss, gradient);
    bendfit_model_free(loaded);
    bendfit_model_free(resumed);
    return status;
}

static bendfit_status tell(const story *s, const bendfit_data *data)
{
    bendfit_context *own = bendfit_context_new();
    bendfit_model *model = NULL, *smooth = NULL;
    bendfit_status status = own ? bendfit_set(own, "threads", "1") : BENDFIT_ERROR_MEMORY;
    for (int i = 0; i < 4 && s->options[i][0] && !status; i++)
        status = bendfit_set(own, s->options[i][0], s->options[i][1]);
    double slopes[64];
    for (int64_t i = 0; s->plot == SLOPES && i < s->rows; i++)
        slopes[i] = (wave(&(double){data->x.data[i] + 1e-7}) - wave(data->x.data + i)) / 1e-7;
    if (!status && s->plot == SLOPES)
        status = bendfit_fit_with_derivatives(
            own, data, &(bendfit_derivatives){.values = bendfit_rows(slopes, s->rows, 1)}, NULL,
            &model);
    else if (!status && s->plot == STUDY)
        status = bendfit_cross_validate(own, data, 2, &(bendfit_score){0});
    else if (!status)
        status = s->plot == CURVE ? bendfit_curve(own, data, 0.5, 0, &model)
                                  : bendfit_fit(own, data, &model);
    if (!status && s->plot == CURVE)
        status = bendfit_smooth(own, data, model, &smooth);
    else if (!status && s->plot != STUDY)
        status = (s->plot == RESUME ? resume : use)(own, model, data);
    bendfit_model_free(model);
    bendfit_model_free(smooth);
    bendfit_context_free(own);
    return status;
}

static const story STORIES[] = {
    {{{"solver", "adam"}, {"epochs", "2"}, {"hidden", "3x2"}, {"validation", "0.3"}}, 30, RESUME},
    {{{"solver", "lbfgs"}, {"epochs", "2"}, {"hidden", "3"}}, 30, RESUME},
    {{{"solver", "lm"}, {"epochs", "2"}, {"hidden", "3x2"}, {"start", "solved"}}, 30, USE},
    {{{"solver", "sgd"}, {"epochs", "2"}, {"members", "2"}}, 30, USE},
    {{{"model", "linear"}, {"basis", "poly:3"}}, 30, RESUME},
    {{{"model", "linear"}, {"basis", "gauss:120"}}, 30, USE},
    {{{"model", "kernel"}}, 12, RESUME},
    {{{"model", "kernel"}, {"l2", "0"}, {"bandwidth", "9"}}, 30, USE},
    {{{"model", "linear"}}, 30, STUDY},
    {{{"seed", "1"}}, 30, CURVE},
    {{{"epochs", "1"}, {"hidden", "2"}, {"validation", "0.3"}}, 10, USE},
    {{{"epochs", "0"}, {"members", "2"}, {"split", "latest"}}, 60, USE},
    {{{"solver", "lm"}, {"epochs", "2"}, {"hidden", "3x2"}, {"members", "2"}}, 30, USE},
    {{{"solver", "lm"}, {"epochs", "2"}, {"hidden", "3x2"}, {"members", "2"}}, 30, RESUME},
    {{{"seed", "1"}}, 4, CHOICE},
    {{{"epochs", "2"}}, 60, CHOICE},
    {{{"model", "kernel"}}, 10, SLOPES},
    {{{"solver", "lm"}, {"epochs", "2"}, {"hidden", "3"}}, 12, SLOPES},
    {{{"solver", "adam"}, {"epochs", "2"}, {"hidden", "3"}, {"bends", "4"}}, 30, RESUME},
};

START_TEST(each_allocation_can_fail_without_a_leak)
{
    bendfit_data data = sample(STORIES[_i].rows, 1, wave, 0.1);
    int64_t groups[64];
    for (int i = 0; i < 64; i++)
        groups[i] = i / 2;
    data.groups = _i < 11 ? groups : NULL;
    /* A whole race repeats the same steps thousands of times, so it is tried ever more sparsely. */
    for (long long failure = 1;; failure += 1 + (STORIES[_i].plot == CHOICE ? failure / 100 : 0)) {
        watch(failure);
        bendfit_status status = tell(&STORIES[_i], &data);
        watching = false;
        bool failed = allocations >= failure;
        ck_assert_msg(status == (failed ? BENDFIT_ERROR_MEMORY : BENDFIT_OK),
                      "allocation %lld gave status %d", failure, status);
        ck_assert_msg(live == 0, "allocation %lld left %lld blocks", failure, (long long)live);
        if (!failed)
            break;
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, training_goes_through_blas);
    tcase_add_loop_test(tests, the_training_loop_allocates_nothing, 0, 4);
    tcase_add_loop_test(tests, one_row_allocates_nothing, 0, COUNT(EVERY_MODEL));
    tcase_add_test(tests, a_million_rows_through_a_thousand_units_need_little_memory);
    tcase_add_loop_test(tests, each_allocation_can_fail_without_a_leak, 0, COUNT(STORIES));
}
