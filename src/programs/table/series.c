#include "table/series.h"

#include "table/date.h"
#include "terminal/message.h"
#include "terminal/statistics.h"

#include <math.h>

enum { DAY_SECONDS = 86400 };

typedef struct entry {
    double seconds, value, weight;
    int64_t row;
    moment when;
} entry;

static const char *word_at(const plan *p, field_role role, const double *row)
{
    int i = plan_find(p, role);
    return i >= 0 && field_at(p, i)->index >= 0 ? field_at(p, i)->words->pdata[(int)row[i]] : NULL;
}

static bool read_entry(const char *name, const plan *p, const double *row, entry *e, GError **error)
{
    const char *date = word_at(p, DATE, row), *time = word_at(p, TIME, row);
    moment clock = {0};
    bool bad_date = date && (!read_moment(date, &e->when) || !e->when.year);
    if (bad_date || (date && time && (!read_moment(time, &clock) || clock.year)))
        return fail(error, "%s, row %" PRId64 ": \"%s\" is not a %s", name, e->row + 1,
                    bad_date ? date : time, bad_date ? "date" : "time of day");
    e->when.seconds += clock.seconds;
    e->value = row[0];
    e->weight = plan_find(p, WEIGHT) >= 0 ? row[plan_find(p, WEIGHT)] : 1;
    return true;
}

/* Settles whether 03/04/2020 has the day or the month first, and finds each entry's time. */
static bool find_times(const char *name, const plan *p, entry *entries, int64_t count,
                       GError **error)
{
    bool day_first = false, month_first = false;
    const entry *doubtful = NULL;
    for (const entry *e = entries; e < entries + count; e++) {
        day_first |= e->when.swappable && e->when.day > 12;
        month_first |= e->when.swappable && e->when.month > 12;
        doubtful = !doubtful && e->when.swappable && e->when.day != e->when.month ? e : doubtful;
    }
    if (p->date_order && !(day_first ^ month_first))
        month_first = strcmp(p->date_order, "mdy") == 0;
    else if (doubtful && day_first == month_first)
        return fail(error,
                    "%s, row %" PRId64 ", column %s: %d/%d/%d may have the day or the month "
                    "first; say which with --date-order dmy or --date-order mdy",
                    name, doubtful->row + 1, field_at(p, plan_find(p, DATE))->name,
                    doubtful->when.day, doubtful->when.month, doubtful->when.year);
    for (entry *e = entries; e < entries + count; e++) {
        if (month_first && e->when.swappable)
            e->when = (moment){e->when.year, e->when.day, e->when.month, e->when.seconds, false};
        if (isnan(e->seconds = moment_seconds(e->when)))
            return fail(error, "%s, row %" PRId64 ": there is no day %d in month %d of %d", name,
                        e->row + 1, e->when.day, e->when.month, e->when.year);
    }
    return true;
}

/* The commonest difference between neighbours. */
static double usual_step(const double *times, int64_t count)
{
    g_autofree double *steps = g_new(double, count);
    for (int64_t i = 1; i < count; i++)
        steps[i - 1] = times[i] - times[i - 1];
    qsort(steps, (size_t)count - 1, sizeof *steps, ascending);
    double best = 1;
    for (int64_t i = 0, run = 0, longest = 0; i < count - 1; i++) {
        run = i > 0 && steps[i] == steps[i - 1] ? run + 1 : 1;
        best = run > longest ? steps[i] : best;
        longest = MAX(longest, run);
    }
    return best;
}

/* Months differ in length, so dates on one day of the month, or on its last, count in months. */
static void find_steps(series *s, const entry *entries)
{
    bool same_day = true, month_ends = true;
    for (const entry *e = entries; e < entries + s->count; e++) {
        bool same_time = e->when.seconds == entries->when.seconds;
        same_day &= same_time && e->when.day == entries->when.day;
        month_ends &=
            same_time && e->when.day == g_date_get_days_in_month((GDateMonth)e->when.month,
                                                                 (GDateYear)e->when.year);
    }
    for (int64_t i = 0; i < s->count; i++)
        s->times[i] = same_day || month_ends ? 12 * (entries[i].when.year - entries->when.year) +
                                                   entries[i].when.month - entries->when.month
                                             : entries[i].seconds - entries->seconds;
    s->origin = entries->seconds;
    s->step = usual_step(s->times, s->count);
    s->months = same_day || month_ends ? (int)s->step : 0;
    s->month_ends = month_ends;
    for (int64_t i = 0; i < s->count; i++)
        s->times[i] /= s->step;
}

char *series_date(const series *s, double time)
{
    if (s->step == 0)
        return NULL;
    double seconds = s->origin + time * s->step;
    if (s->months) {
        gint64 shift = s->month_ends ? DAY_SECONDS : 0; /* by way of the next month's first day */
        g_autoptr(GDateTime) first = g_date_time_new_from_unix_utc((gint64)s->origin + shift);
        g_autoptr(GDateTime) later =
            first && time * s->months < 1e5
                ? g_date_time_add_months(first, (int)lround(time * s->months))
                : NULL;
        seconds = later ? (double)(g_date_time_to_unix(later) - shift) : INFINITY;
    }
    return format_seconds(seconds, fmod(s->origin, DAY_SECONDS) != 0 ||
                                       (!s->months && fmod(s->step, DAY_SECONDS) != 0));
}

static bool put_in_order(series *s, const char *name, const plan *p, entry *entries, GError **error)
{
    if (!find_times(name, p, entries, s->count, error))
        return false;
    qsort(entries, (size_t)s->count, sizeof *entries, ascending);
    for (int64_t i = 1; i < s->count; i++)
        if (entries[i].seconds == entries[i - 1].seconds) {
            g_autofree char *date =
                format_seconds(entries[i].seconds, entries[i].when.seconds != 0);
            return fail(error,
                        "%s: rows %" PRId64 " and %" PRId64 " both have the date %s, and a series "
                        "has one value for each",
                        name, entries[i - 1].row + 1, entries[i].row + 1, date);
        }
    find_steps(s, entries);
    return true;
}

/* The tolerance lets a day pass that a change of clocks made an hour longer. */
bool series_follows(const series *s, int64_t i)
{
    return i > 0 && fabs(s->times[i] - s->times[i - 1] - 1) < 0.05;
}

static bool make_windows(series *s, bendfit_data *data, row_store *r, const plan *p,
                         const entry *entries, GError **error)
{
    int64_t windows = 0, width = p->lags + 1;
    for (int64_t i = 0, run = 0; i < s->count; i++) {
        run = series_follows(s, i) ? run + 1 : 0;
        if (run >= p->lags)
            s->ends[windows++] = i;
    }
    s->broken = MAX(0, s->count - p->lags) - windows;
    double *rows = rows_allocate(r, (double)windows * (double)width, sizeof *rows, error);
    double *weights = rows_allocate(r, (double)windows, sizeof *weights, error);
    for (int64_t w = 0; rows && weights && w < windows; w++) {
        memcpy(rows + w * width, s->values + s->ends[w] - p->lags, (size_t)width * sizeof *rows);
        weights[w] = entries[s->ends[w]].weight;
    }
    data->x = (bendfit_matrix){rows, windows, p->lags, width, 1};
    data->y = (bendfit_matrix){rows ? rows + p->lags : NULL, windows, 1, width, 1};
    data->weights = plan_find(p, WEIGHT) >= 0 ? weights : NULL;
    return !*error;
}

bool series_build(series *s, bendfit_data *data, row_store *r, const plan *p, GError **error)
{
    const double *values = r->values;
    double rows = (double)r->count;
    entry *entries = rows_allocate(r, rows, sizeof *entries, error);
    s->values = rows_allocate(r, rows, sizeof *s->values, error);
    s->times = rows_allocate(r, rows, sizeof *s->times, error);
    s->rows = rows_allocate(r, rows, sizeof *s->rows, error);
    s->ends = rows_allocate(r, rows, sizeof *s->ends, error);
    for (int64_t i = 0; i < r->count && !*error; i++, values += p->fields->len) {
        bool whole = true;
        for (unsigned j = 0; j < p->fields->len; j++)
            whole &= !isnan(values[j]);
        entries[s->count] = (entry){.row = i};
        s->times[s->count] = (double)i;
        s->count += whole && read_entry(r->name, p, values, &entries[s->count], error);
    }
    if (*error ||
        (s->count > 0 && entries->when.year && !put_in_order(s, r->name, p, entries, error)))
        return false;
    for (int64_t i = 0; i < s->count; i++) {
        s->values[i] = entries[i].value;
        s->rows[i] = entries[i].row;
    }
    return make_windows(s, data, r, p, entries, error);
}
