#include "terminal/progress.h"

#include <glib.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double QUIET_SECONDS = 0.3, REDRAW_SECONDS = 0.1;

static volatile sig_atomic_t interrupt_seen;
static struct {
    bool drawn;
    double started, next, seconds;
    const char *label;
    double start, length;
} bar = {.length = 1, .seconds = INFINITY};

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_part(const char *label, double start, double length)
{
    bar.label = label;
    bar.start = start;
    bar.length = length;
}

static void start_clock(void)
{
    bool first = bar.started == 0;
    bar.started = seconds_now();
    if (first)
        bar.next = isatty(STDERR_FILENO) ? bar.started + QUIET_SECONDS : INFINITY;
}

void progress_begin(const char *label, double seconds)
{
    start_clock();
    bar.seconds = seconds;
    progress_part(label, 0, 1);
    if (label && !isinf(bar.next)) {
        bar.next = bar.started;
        progress_show(label, 0, NAN);
    }
}

void progress_show(const char *label, double fraction, double loss)
{
    if (bar.started == 0)
        start_clock();
    double now = seconds_now();
    if (now < bar.next)
        return;
    bar.next = now + REDRAW_SECONDS;
    bar.drawn = true;
    fraction = fmin(1, fmax(fraction, (now - bar.started) / bar.seconds));
    fprintf(stderr, "\r\033[K%-12.12s [%-*.*s] %3.0f%%", label, BAR_WIDTH,
            (int)(fraction * BAR_WIDTH), "########################", 100 * fraction);
    if (fraction > 0.001)
        fprintf(stderr, "  %.0f s left", ceil((now - bar.started) * (1 - fraction) / fraction));
    if (!isnan(loss))
        fprintf(stderr, "  loss %.3g", loss);
}

void progress_clear(void)
{
    if (bar.drawn)
        fputs("\r\033[K", stderr);
    bar.drawn = false;
}

static int on_progress(const bendfit_progress *progress, void *user)
{
    (void)user;
    if (!isinf(bar.next))
        progress_show(bar.label ? bar.label : progress->stage,
                      bar.start + bar.length * progress->fraction, progress->loss);
    return stop_wanted();
}

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    interrupt_seen = 1;
}

void progress_attach(bendfit_context *context)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    if (!interrupt_seen)
        sigaction(SIGINT, &action, NULL);
    bendfit_on_progress(context, on_progress, NULL);
}

bool stop_wanted(void)
{
    return interrupt_seen || seconds_now() - bar.started > bar.seconds;
}

bool interrupted(void)
{
    return interrupt_seen;
}
