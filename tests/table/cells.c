/* Numbers and dates in cells. The tables themselves are tested through the program. */
#include "support.h"
#include "table/cell.h"
#include "table/date.h"

START_TEST(numbers_are_rounded_as_strtod_rounds_them)
{
    static const char *const formats[] = {"%.17g", "%.18e", "%.15g", "%.6f", "%.25e", "%.16g"};
    int wrong = 0;
    for (int i = 0; i < 200000; i++) {
        char text[512];
        double value = 0, size = i % 10 ? 12 : 300,
               near = uniform(-1, 1) * pow(10, uniform(-size, size));
        if (i % 7) /* the others lie halfway between two doubles */
            snprintf(text, sizeof text, formats[_i], near);
        else
            snprintf(text, sizeof text, "%.18Le", ((long double)near + nextafter(near, 0)) / 2);
        wrong += read_number(text, '.', &value) != PLAIN_NUMBER || value != strtod(text, NULL);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(numbers_take_many_forms)
{
    static const struct {
        const char *text;
        char mark;
        number_form form;
        double value;
    } cases[] = {{"+1.", '.', PLAIN_NUMBER, 1},
                 {"-.5", '.', PLAIN_NUMBER, -0.5},
                 {"0.25D+02", '.', PLAIN_NUMBER, 25},
                 {"1,5e-1", ',', PLAIN_NUMBER, 0.15},
                 {"\xe2\x88\x92"
                  "2",
                  '.', PLAIN_NUMBER, -2},
                 {"1 234,5", ',', PLAIN_NUMBER, 1234.5},
                 {"1,234.5", '.', GROUPED_NUMBER, 1234.5},
                 {"1.234.567", ',', GROUPED_NUMBER, 1234567},
                 {"0,123", '.', NOT_A_NUMBER, 0},
                 {"1,23", '.', NOT_A_NUMBER, 0},
                 {"1e", '.', NOT_A_NUMBER, 0},
                 {"0x10", '.', NOT_A_NUMBER, 0},
                 {".", '.', NOT_A_NUMBER, 0},
                 {"1.2.3", '.', NOT_A_NUMBER, 0},
                 {"", '.', NOT_A_NUMBER, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        double value = 0;
        ck_assert_msg(read_number(cases[i].text, cases[i].mark, &value) == cases[i].form &&
                          value == cases[i].value,
                      "%s", cases[i].text);
    }
}
END_TEST

START_TEST(dates_take_many_forms)
{
    static const char *const midnight[] = {"2020-03-25",
                                           "2020/3/25",
                                           "25.03.2020",
                                           "25/03/20",
                                           "25 March 2020",
                                           "Mar 25, 2020",
                                           "25-Mar-20",
                                           "Wed, 25 Mar 2020",
                                           "2020-03-25T00:00:00Z",
                                           "2020-03-25 01:30+01:30",
                                           "2020-03-25 12:00 AM"};
    moment when;
    for (int i = 0; i < COUNT(midnight); i++)
        ck_assert_msg(read_moment(midnight[i], &when) && moment_seconds(when) == 1585094400, "%s",
                      midnight[i]);
    ck_assert(read_moment("18.00.30", &when) && when.year == 0 && when.seconds == 64830);
    ck_assert(read_moment("2021-02-30", &when) && isnan(moment_seconds(when)));
    ck_assert(!read_moment("3-4", &when) && !read_moment("Mazda 626", &when) &&
              !read_moment("A-12", &when));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, numbers_are_rounded_as_strtod_rounds_them, 0, 6);
    tcase_add_test(tests, numbers_take_many_forms);
    tcase_add_test(tests, dates_take_many_forms);
}
