/* The library's threads, and the host's. CI runs this under each build of OpenBLAS. */
#include "support.h"

#include <cblas.h>
#include <omp.h>
#include <pthread.h>

enum { HOSTS = 8 };

START_TEST(any_number_of_threads_gives_the_same_bits)
{
    static const struct {
        const char *options;
        int64_t rows;
    } cases[] = {{"solver=sgd batch-size=256 hidden=64 epochs=3", 6000},
                 {"solver=adam batch-size=200 hidden=40x30 epochs=2 l2=1e-4 validation=0.1", 6000},
                 {"solver=adam batch-size=2048 hidden=2000 epochs=1", 6000},
                 {"solver=lbfgs epochs=10", 6000},
                 {"solver=lm hidden=12 epochs=4 start=solved", 6000},
                 {"solver=lm hidden=100 epochs=2", 600},
                 {"solver=adam members=3 epochs=2", 500},
                 {"model=linear basis=poly:2", 6000},
                 {"model=kernel", 200},
                 {"seed=1", 150},
                 {"solver=sgd batch-size=256 hidden=200 epochs=3 precision=single", 6000},
                 {"solver=adam batch-size=2048 hidden=2001 epochs=1 precision=single", 6000},
                 {"solver=lbfgs hidden=300 epochs=5 precision=single", 6000},
                 {"solver=lm hidden=10 epochs=3 precision=single", 6000}};
    bendfit_data data = positive_table(cases[_i].rows, 8, 1 + _i % 2);
    configure("threads=1 %s", cases[_i].options);
    const bendfit_model *alone = fit(&data);
    const double *y = predict(alone, data.x);
    for (int threads = 2; threads <= 5; threads += 3) {
        OK(bendfit_set_number(context, "threads", threads));
        ck_assert(same_parameters(alone, fit(&data)));
        ck_assert_double_eq(largest_gap(y, predict(alone, data.x), data.y.rows * data.y.columns),
                            0);
    }
}
END_TEST

typedef struct host {
    const bendfit_model *model;
    bendfit_data data;
    double *y;
    bendfit_model *fitted;
    bendfit_status status;
} host;

static void *predict_shared(void *argument)
{
    host *h = argument;
    bendfit_context *own = bendfit_context_new();
    int64_t rows = h->data.x.rows;
    h->status = bendfit_set(own, "threads", "1");
    for (int64_t i = 0; i < rows && !h->status; i++)
        h->status = bendfit_predict_row(own, h->model, h->data.x.data + 3 * i,
                                        h->y + 2 * (rows + i), NULL, NULL);
    h->status = h->status ? h->status
                          : bendfit_predict(own, h->model, h->data.x, bendfit_into(h->y, rows, 2));
    bendfit_context_free(own);
    return NULL;
}

static void *fit_own(void *argument)
{
    host *h = argument;
    bendfit_context *own = bendfit_context_new();
    bendfit_set(own, "solver", "lm");
    bendfit_set(own, "epochs", "3");
    h->status = bendfit_fit(own, &h->data, &h->fitted);
    bendfit_context_free(own);
    return NULL;
}

static void on_host_threads(void *(*work)(void *), host *hosts)
{
    pthread_t threads[HOSTS];
    for (int i = 0; i < HOSTS; i++)
        pthread_create(&threads[i], NULL, work, &hosts[i]);
    for (int i = 0; i < HOSTS; i++)
        pthread_join(threads[i], NULL);
}

START_TEST(threads_share_a_model)
{
    host hosts[HOSTS + 1] = {{.data = positive_table(300, 3, 2)}};
    configure("threads=1 %s",
              _i < COUNT(EVERY_MODEL) ? EVERY_MODEL[_i] : "solver=adam hidden=3000 epochs=1");
    hosts[0].model = fit(&hosts[0].data);
    for (int i = 0; i <= HOSTS; i++)
        hosts[i] = (host){hosts[0].model, hosts[0].data, .y = numbers(1200)};
    predict_shared(&hosts[HOSTS]);
    on_host_threads(predict_shared, hosts);
    for (int i = 0; i < HOSTS; i++) {
        ck_assert_int_eq(hosts[i].status, BENDFIT_OK);
        ck_assert_double_eq(largest_gap(hosts[i].y, hosts[HOSTS].y, 1200), 0);
    }
}
END_TEST

START_TEST(hosts_fit_at_once_and_keep_their_settings)
{
    host hosts[HOSTS + 1] = {{.data = positive_table(1200, 3, 2)}};
    for (int i = 0; i <= HOSTS; i++)
        hosts[i] = hosts[0];
    openblas_set_num_threads(2);
    omp_set_num_threads(3);
    int blas_threads = openblas_get_num_threads();
    fit_own(&hosts[HOSTS]);
    if (_i == 0) {
        on_host_threads(fit_own, hosts);
    } else {
#pragma omp parallel for
        for (int i = 0; i < HOSTS; i++)
            fit_own(&hosts[i]);
    }
    for (int i = 0; i <= HOSTS; i++)
        ck_assert(hosts[i].status == BENDFIT_OK &&
                  same_parameters(keep(hosts[i].fitted), hosts[HOSTS].fitted));
    ck_assert_int_eq(openblas_get_num_threads(), blas_threads);
    ck_assert_int_eq(omp_get_max_threads(), 3);
}
END_TEST

typedef struct observer {
    pthread_t caller;
    int calls, strays;
    double fraction;
} observer;

static int observe(const bendfit_progress *progress, void *user)
{
    observer *o = user;
    o->calls++;
    o->strays += !pthread_equal(pthread_self(), o->caller) ||
                 !(progress->fraction >= o->fraction - 1e-9 && progress->fraction <= 1 + 1e-9);
    o->fraction = progress->fraction;
    return 0;
}

START_TEST(progress_rises_on_the_calling_thread)
{
    bendfit_data data = sample(200, 2, saddle, 0.1);
    observer o = {.caller = pthread_self()};
    bendfit_on_progress(context, observe, &o);
    fit(&data);
    ck_assert(o.calls > 10 && o.strays == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, threads_share_a_model, 0, COUNT(EVERY_MODEL) + 1);
#ifndef __SANITIZE_THREAD__ /* which cannot see into libgomp */
    tcase_add_loop_test(tests, any_number_of_threads_gives_the_same_bits, 0, 14);
    tcase_add_loop_test(tests, hosts_fit_at_once_and_keep_their_settings, 0, 2);
    tcase_add_test(tests, progress_rises_on_the_calling_thread);
#endif
}
