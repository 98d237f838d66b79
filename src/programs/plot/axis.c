#include "plot/axis.h"

#include <glib.h>
#include <math.h>

axis axis_new(bool logarithmic)
{
    return (axis){.logarithmic = logarithmic, .low = INFINITY, .high = -INFINITY};
}

static double transformed(const axis *a, double value)
{
    return a->logarithmic ? log10(value) : value;
}

void axis_include(axis *a, double value)
{
    double t = transformed(a, value);
    if (isfinite(t)) {
        a->low = MIN(a->low, t);
        a->high = MAX(a->high, t);
    }
}

double axis_place(const axis *a, double value)
{
    return (transformed(a, value) - a->low) / (a->high - a->low);
}

static void add_tick(axis *a, double value, int digits)
{
    double place = axis_place(a, value);
    if (a->tick_count == MAX_TICKS || !(place >= 0 && place <= 1))
        return;
    g_snprintf(a->labels[a->tick_count], sizeof a->labels[0], "%.*g", digits, value);
    a->ticks[a->tick_count++] = value;
}

/* Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart. */
static void add_even_ticks(axis *a, double low, double high)
{
    double rough = (high - low) / 8, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    int digits = (int)ceil(log10(MAX(fabs(low), fabs(high)) / power)) + 1;
    for (int i = 0; i < MAX_TICKS; i++)
        add_tick(a, (ceil(low / step) + i) * step + 0.0, CLAMP(digits, 7, 15));
}

static void add_decade_ticks(axis *a)
{
    double decades = a->high - a->low;
    int stride = (int)ceil(decades / 7);
    for (int power = (int)floor(a->low / stride) * stride; power <= a->high; power += stride)
        for (int lead = 1; lead <= (decades < 2.5 ? 5 : 1); lead = lead == 1 ? 2 : lead + 3)
            add_tick(a, lead * pow(10, power), 5);
}

void axis_finish(axis *a)
{
    if (a->low > a->high)
        a->low = a->high = 0;
    double size = MAX(fabs(a->low), fabs(a->high)), span = a->high - a->low;
    double margin = span > 1e-12 * size           ? 0.04 * span
                    : size > 0 && !a->logarithmic ? 0.1 * size
                                                  : 0.5;
    a->low -= margin;
    a->high += margin;
    if (!a->logarithmic)
        add_even_ticks(a, a->low, a->high);
    else if (a->high - a->low < 1)
        add_even_ticks(a, pow(10, a->low), pow(10, a->high));
    else
        add_decade_ticks(a);
}
