#include "model/report.h"

#include <math.h>
#include <string.h>

static const char *const STOP_NAMES[] = {
    [BF_STOP_CANCELLED] = "cancelled", [BF_STOP_TIME] = "time",         [BF_STOP_EPOCHS] = "epochs",
    [BF_STOP_CONVERGED] = "converged", [BF_STOP_PATIENCE] = "patience",
};

static const char *shown_name(const char *name, bool classes)
{
    static const char *const renamed[][2] = {
        {"train_mse", "train_log_loss"},
        {"validation_mse", "validation_log_loss"},
        {"linear_validation_mse", "linear_validation_log_loss"}};
    for (int i = 0; classes && i < BF_COUNT(renamed); i++)
        if (strcmp(name, renamed[i][0]) == 0)
            return renamed[i][1];
    return name;
}

bf_report bf_empty_report(void)
{
    return bf_parse_report(&(bf_facts){0});
}

static void render(bf_facts *facts, const char *name, const char *text, double number)
{
    if (text || isfinite(number))
        facts->items[facts->count++] = (bendfit_fact){name, text, number};
}

void bf_render_report(const bf_report *report, bf_facts *facts)
{
    facts->count = 0;
#define RENDER_NUMBER(name) \
    render(facts, shown_name(#name, report->classes > 0), NULL, report->name);
#define RENDER_TEXT(name) render(facts, #name, report->name, NAN);
    BF_REPORT_ENTRIES(RENDER_NUMBER, RENDER_TEXT)
    render(facts, "stop", STOP_NAMES[report->stop], NAN);
}

/* The count if there is no such fact. */
static int index_of(const bf_facts *facts, const char *name)
{
    int index = 0;
    while (index < facts->count && strcmp(facts->items[index].name, name) != 0)
        index++;
    return index;
}

bendfit_fact bf_find_fact(const bf_facts *facts, const char *name)
{
    int index = index_of(facts, name);
    return index < facts->count ? facts->items[index] : (bendfit_fact){name, NULL, NAN};
}

bf_report bf_parse_report(const bf_facts *facts)
{
    bool classes = bf_find_fact(facts, "classes").number > 0;
#define PARSE_NUMBER(name) .name = bf_find_fact(facts, shown_name(#name, classes)).number,
#define PARSE_TEXT(name) .name = bf_find_fact(facts, #name).text,
    bf_report report = {BF_REPORT_ENTRIES(PARSE_NUMBER, PARSE_TEXT)};
    const char *stop = bf_find_fact(facts, "stop").text;
    for (int i = BF_RUNNING + 1; stop && i < BF_COUNT(STOP_NAMES); i++)
        if (strcmp(stop, STOP_NAMES[i]) == 0)
            report.stop = (bf_stop)i;
    return report;
}

void bf_add_fact(bf_pool *pool, bf_facts *facts, const char *name, const char *text, double number)
{
    if (!text && !isfinite(number))
        return;
    int index = index_of(facts, name);
    bool old = index < facts->count;
    if (index == BF_MAX_FACTS)
        bf_fail(pool->error, BENDFIT_ERROR_FORMAT, "a list holds at most %d facts", BF_MAX_FACTS);
    name = old ? facts->items[index].name : bf_copy_text(pool, name);
    if (bf_ok(pool->error)) {
        facts->items[index] = (bendfit_fact){name, text, text ? NAN : number};
        facts->count += !old;
    }
}
