/* The model file. */
#include "support.h"

#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char *text_of(const bendfit_model *model)
{
    const char *text = "";
    OK(bendfit_save_text(context, model, &text));
    return memcpy(numbers((int64_t)strlen(text) / 8 + 16), text, strlen(text));
}

static bendfit_model *small_model(void)
{
    bendfit_data data = sample(20, 1, wave, 0);
    configure("solver=adam hidden=2 epochs=2 learning-rate=0.25 validation=0.5");
    return fit(&data);
}

START_TEST(a_saved_model_is_the_same_model)
{
    bendfit_data data = positive_table(60, 3, 2);
    configure("%s", EVERY_MODEL[_i]);
    bendfit_model *model = fit(&data);
    OK(bendfit_set_metadata(context, model, "{\"a\": [0.1, \"\\u00e9\"]}"));
    const bendfit_model *copy = through_text(model);
    ck_assert_double_eq(largest_gap(predict(model, data.x), predict(copy, data.x), 120), 0);
    ck_assert(strcmp(text_of(model), text_of(copy)) == 0);
}
END_TEST

START_TEST(scaling_and_activation_survive)
{
    bendfit_data data = {.x = bendfit_rows((double[]){1e-9, 2e-9, 3e-9}, 3, 1),
                         .y = bendfit_rows((double[]){1000, 2000, 3000}, 3, 1)};
    configure("activation=%s hidden=4 solver=lbfgs", ACTIVATIONS[_i]);
    bendfit_model *model = fit(&data), *copy = NULL;
    char path[] = "model-XXXXXX";
    close(mkstemp(path));
    OK(bendfit_save(context, model, path));
    OK(bendfit_load(context, path, &copy));
    unlink(path);
    ck_assert_double_eq(largest_gap(predict(model, data.x), predict(keep(copy), data.x), 3), 0);
    ck_assert_double_lt(rmse(copy, &data), 1);
}
END_TEST

START_TEST(the_hosts_locale_changes_nothing)
{
    const char *plain = text_of(small_model());
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE.UTF-8"));
    reseed(1);
    ck_assert(strcmp(text_of(through_text(small_model())), plain) == 0);
    OK(bendfit_set_number(context, "l2", 0.5));
    ck_assert_str_eq(bendfit_get(context, "l2"), "0.5");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}
END_TEST

START_TEST(a_model_cut_at_any_byte_is_refused)
{
    const char *text = text_of(small_model());
    for (size_t length = 0; length < strlen(text); length++) {
        bendfit_model *model = NULL;
        FAILS(bendfit_load_text(context, text, length, &model), BENDFIT_ERROR_FORMAT, "damaged");
    }
}
END_TEST

START_TEST(an_edited_model_is_refused)
{
    static const struct {
        const char *old, *edit, *words;
    } edits[] = {
        {"\"hidden\": [\n   2", "\"hidden\": [3", "has 7 numbers where its shape needs 10"},
        {"\"hidden\": [\n   2", "\"hidden\": [2147483647", "the limit is"},
        {"\"hidden\": [\n   2", "\"hidden\": [9223372036854775807", "the limit is"},
        {"\"hidden\": [\n   2", "\"hidden\": [-2", "hidden"},
        {"\"version\": 2", "\"version\": 999",
         "version 999, and this release reads versions 1 to 2"},
        {"\"family\"", "\"bends\": [], \"family\"", "later release: in \"the model\""},
        {"\"shift\"", "\"clip\": 3, \"shift\"", "clip"},
        {"\"activation\"", "\"dropout\": 0.5, \"activation\"", "dropout"},
        {"\"squared\"", "\"pinball\"", "loss"},
        {"\"tanh\"", "\"swish\"", "activation"},
        {"\"scale\": ", "\"scale\": -", "impossible scale"},
        {"\"position\": ", "\"position\": -1, \"x\": ", "checkpoint"},
        {"\"bendfit\"", "\"other\"", "not a bendfit model"},
    };
    const char *text = text_of(small_model()), *at = strstr(text, edits[_i].old);
    char *edited = (char *)numbers(1000);
    ck_assert_ptr_nonnull(at);
    sprintf(edited, "%.*s%s%s", (int)(at - text), text, edits[_i].edit, at + strlen(edits[_i].old));
    bendfit_model *model = NULL;
    ck_assert_int_ne(bendfit_load_text(context, edited, strlen(edited), &model), BENDFIT_OK);
    ck_assert_msg(strstr(bendfit_error(context), edits[_i].words), "%s", bendfit_error(context));
}
END_TEST

START_TEST(a_full_disk_leaves_the_old_file)
{
    char folder[] = "folder-XXXXXX", path[64];
    sprintf(path, "%s/model.json", mkdtemp(folder));
    bendfit_model *model = small_model(), *copy = NULL;
    OK(bendfit_save(context, model, path));
    chmod(path, 0640);
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, old.rlim_max});
    bendfit_status status = bendfit_save(context, model, path);
    setrlimit(RLIMIT_FSIZE, &old);
    FAILS(status, BENDFIT_ERROR_FILE, "cannot write");
    OK(bendfit_load(context, path, &copy));
    ck_assert(same_parameters(model, keep(copy)));
    OK(bendfit_save(context, model, path));
    struct stat after;
    ck_assert(stat(path, &after) == 0 && (after.st_mode & 0777) == 0640);
    ck_assert(unlink(path) == 0 && rmdir(folder) == 0); /* nothing else was left there */
    FAILS(bendfit_save(context, model, "/dev/full"), BENDFIT_ERROR_FILE, "No space");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_saved_model_is_the_same_model, 0, COUNT(EVERY_MODEL));
    tcase_add_loop_test(tests, scaling_and_activation_survive, 0, COUNT(ACTIVATIONS));
    tcase_add_test(tests, the_hosts_locale_changes_nothing);
    tcase_add_test(tests, a_model_cut_at_any_byte_is_refused);
    tcase_add_loop_test(tests, an_edited_model_is_refused, 0, 13);
    tcase_add_test(tests, a_full_disk_leaves_the_old_file);
}
