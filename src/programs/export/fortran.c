/* One Fortran 2008 module. Its arrays count from 0, as the C ones do. */
#include "export/export.h"

#include <float.h>
#include <math.h>

static const char OPENING[] =
    "! A model fitted by bendfit. It allocates nothing, and is safe on any thread.\n"
    "!\n"
    "! call @_predict(x, y, jacobian)\n"
    "!   writes the outputs y for the inputs x and, if it is present, dy(k) / dx(j) at jacobian(k, "
    "j).\n"
    "! @_outside(x)\n"
    "!   tells whether x leaves the range that the model was trained on.\n"
    "module @_mod\n"
    "use, intrinsic :: iso_fortran_env, only: dp => real64\n"
    "implicit none\n"
    "private\n"
    "public :: @_predict, @_outside\n"
    "public :: @_inputs, @_outputs\n";

static const char MIDDLE[] =
    "integer, parameter :: ni = @_inputs\n"
    "integer, parameter :: no = @_outputs\n"
    "\n"
    "contains\n"
    "\n"
    "pure recursive subroutine scaled(u, y, jacobian, wanted)\n"
    "  real(dp), intent(in) :: u(0:ni - 1)\n"
    "  real(dp), intent(inout) :: y(0:no - 1), jacobian(0:no - 1, 0:ni - 1)\n"
    "  logical, intent(in) :: wanted\n";

static const char NETWORK[] =
    "  real(dp) :: v(0:values - 1), delta(0:values - 1), z, a\n"
    "  integer :: l, n, m, i, k, last, next, at, w\n"
    "  v(0:ni - 1) = u\n"
    "  last = 0\n"
    "  next = 0\n"
    "  do l = 0, layers - 1\n"
    "    n = width(l)\n"
    "    m = width(l + 1)\n"
    "    at = last + n\n"
    "    v(at:at + m - 1) = theta(next + n * m:next + n * m + m - 1)\n"
    "    do i = 0, n - 1\n"
    "      z = v(last + i)\n"
    "      v(at:at + m - 1) = v(at:at + m - 1) + z * theta(next + i * m:next + i * m + m - 1)\n"
    "    end do\n"
    "    do i = at, merge(at + m - 1, -1, l + 1 < layers)\n"
    "      z = v(i)\n"
    "      v(i) = $V\n"
    "    end do\n"
    "    next = next + (n + 1) * m\n"
    "    last = at\n"
    "  end do\n"
    "  y = v(last:last + no - 1)\n"
    "  do k = 0, merge(no - 1, -1, wanted)\n"
    "    w = next\n"
    "    at = last\n"
    "    delta(at:at + no - 1) = 0\n"
    "    delta(at + k) = 1\n"
    "    do l = layers - 1, 0, -1\n"
    "      n = width(l)\n"
    "      m = width(l + 1)\n"
    "      w = w - (n + 1) * m\n"
    "      at = at - n\n"
    "      do i = 0, n - 1\n"
    "        a = v(at + i)\n"
    "        z = dot_product(theta(w + i * m:w + i * m + m - 1), delta(at + n:at + n + m - 1))\n"
    "        delta(at + i) = z * ($S)\n"
    "        if (l == 0) jacobian(k, i) = z\n"
    "      end do\n"
    "    end do\n"
    "  end do\n";

static const char LINEAR[] =
    "  real(dp) :: f(-1:functions - 1, 0:ni - 1), d(-1:functions - 1, 0:ni - 1), z, term\n"
    "  integer :: j, n, t, by, i, moved\n"
    "  f = 1\n"
    "  d = 0\n"
    "  do j = 0, ni - 1\n"
    "    z = u(j)\n"
    "    do n = 1, functions - 1\n"
    "      $V\n"
    "      $S\n"
    "    end do\n"
    "  end do\n"
    "  do t = 0, terms - 1\n"
    "    ! The term itself, and then its derivative through each factor.\n"
    "    do by = -1, merge(factors - 1, -1, wanted)\n"
    "      term = 1\n"
    "      moved = 0\n"
    "      do i = 0, factors - 1\n"
    "        j = entry(t * factors + i) / functions\n"
    "        n = mod(entry(t * factors + i), functions)\n"
    "        term = term * merge(d(n, j), f(n, j), i == by)\n"
    "        if (i == by) moved = j\n"
    "      end do\n"
    "      if (by < 0) y = y + term * theta(t * no:t * no + no - 1)\n"
    "      if (by >= 0) jacobian(:, moved) = jacobian(:, moved) + term * theta(t * no:t * no + no "
    "- 1)\n"
    "    end do\n"
    "  end do\n";

static const char KERNEL[] =
    "  real(dp) :: step(0:ni - 1), term(0:no - 1)\n"
    "  integer :: t, j\n"
    "  do t = 0, terms - 1\n"
    "    step = centre(t::terms) - u\n"
    "    term = theta(t * no:t * no + no - 1) * exp(-0.5_dp * precision(0) * sum(step * step))\n"
    "    y = y + term\n"
    "    do j = 0, merge(ni - 1, -1, wanted)\n"
    "      jacobian(:, j) = jacobian(:, j) + term * step(j) * precision(0)\n"
    "    end do\n"
    "  end do\n";

static const char CLOSING[] =
    "end subroutine\n"
    "\n"
    "pure recursive subroutine @_predict(x, y, jacobian)\n"
    "  real(dp), intent(in) :: x(0:ni - 1)\n"
    "  real(dp), intent(out) :: y(0:no - 1)\n"
    "  real(dp), intent(out), optional :: jacobian(0:no - 1, 0:ni - 1)\n"
    "  real(dp) :: u(0:ni - 1), inner(0:ni - 1), slopes(0:no - 1, 0:ni - 1), outer\n"
    "  integer :: k\n"
    "  u = x\n"
    "  inner = factor(0:ni - 1)\n"
    "  where (logarithm(0:ni - 1) == 1)\n"
    "    u = log(x)\n"
    "    inner = inner / x\n"
    "  end where\n"
    "  y = 0\n"
    "  slopes = 0\n"
    "  call scaled((u - shift(0:ni - 1)) * factor(0:ni - 1), y, slopes, present(jacobian))\n"
    "  do k = 0, no - 1\n"
    "    outer = scale(ni + k)\n"
    "    y(k) = shift(ni + k) + outer * y(k)\n"
    "    if (logarithm(ni + k) == 1) then\n"
    "      y(k) = exp(y(k))\n"
    "      outer = outer * y(k)\n"
    "    end if\n"
    "    if (present(jacobian)) jacobian(k, :) = slopes(k, :) * outer * inner\n"
    "  end do\n"
    "end subroutine\n"
    "\n"
    "pure logical function @_outside(x)\n"
    "  real(dp), intent(in) :: x(0:ni - 1)\n"
    "  @_outside = .not. all(x >= low(0:ni - 1) .and. x <= high(0:ni - 1))\n"
    "end function\n"
    "\n"
    "end module\n";

static const formula FORMULAS[] = {
    {"sigmoid", "1 / (1 + exp(min(-z, 700.0_dp)))", "a - a * a"},
    {"hard-sigmoid", "min(max(z / 4 + 0.5_dp, 0.0_dp), 1.0_dp)",
     "merge(0.25_dp, 0.0_dp, a > 0 .and. a < 1)"},
    {"tanh", "tanh(z)", "1 - a * a"},
    {"relu", "max(z, 0.0_dp)", "merge(1, 0, a > 0)"},
    {"softplus", "max(z, 0.0_dp) + 2 * atanh(1 / (1 + 2 * exp(min(abs(z), 700.0_dp))))",
     "2 / (1 + 1 / max(tanh(a / 2), tiny(a)))"},
    {"identity", "z", "1"},
    {"poly", "f(n, j) = merge(2 * z * f(n - 1, j) - f(n - 2, j), z, n > 1)",
     "d(n, j) = merge(2 * (f(n - 1, j) + z * d(n - 1, j)) - d(n - 2, j), 1.0_dp, n > 1)"},
    {"powers", "f(n, j) = z * f(n - 1, j)", "d(n, j) = n * f(n - 1, j)"},
    {"fourier",
     "term = 3.141592653589793_dp * ((n + 1) / 2)\n      f(n, j) = merge(sin(term * z), cos(term * "
     "z), mod(n, 2) == 1)",
     "d(n, j) = term * merge(cos(term * z), -sin(term * z), mod(n, 2) == 1)"},
    {"gauss",
     "term = merge((functions - 2) / 2.0_dp, 1.0_dp, functions > 2)\n      f(n, j) = exp(-(term * "
     "z + functions / 2.0_dp - n)**2 / 2)",
     "d(n, j) = -(term * z + functions / 2.0_dp - n) * term * f(n, j)"},
    {0}};

/* Only the sizes are public. Private names need no prefix, which keeps lines within 132 columns. */
static const char *own_name(const char *name)
{
    bool is_public = g_str_has_suffix(name, "_inputs") || g_str_has_suffix(name, "_outputs");
    return is_public ? name : strrchr(name, '_') + 1;
}

static void constant(FILE *out, const char *name, int64_t value)
{
    fprintf(out, "integer, parameter :: %s = %" G_GINT64_FORMAT "\n", own_name(name), value);
}

/* In several DATA statements, because one statement has at most 255 continuation lines. */
static void array(FILE *out, const char *name, const double *values, int64_t count, bool whole)
{
    enum { PER_LINE = 4, PER_STATEMENT = 800 };
    fprintf(out, "%s, save :: %s(0:%" G_GINT64_FORMAT ")\n", whole ? "integer" : "real(dp)",
            own_name(name), count - 1);
    for (int64_t first = 0; first < count; first += PER_STATEMENT) {
        int64_t end = MIN(count, first + PER_STATEMENT);
        fprintf(out, "data %s(%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT ") /", own_name(name), first,
                end - 1);
        for (int64_t i = first; i < end; i++) {
            fputs(i > first ? "," : "", out);
            fputs(i % PER_LINE ? " " : " &\n  ", out);
            fprintf(out, whole ? "%.0f" : "%.16e_dp", fabs(values[i]) < DBL_MIN ? 0 : values[i]);
        }
        fputs(" /\n", out);
    }
}

static void write_fortran(FILE *out, const exported *e)
{
    static const language fortran = {"! %s\n", constant, array,  OPENING, MIDDLE,
                                     NETWORK,  LINEAR,   KERNEL, CLOSING, FORMULAS};
    write_source(out, e, &fortran);
}

const exporter fortran_exporter = {"fortran", ".f90", write_fortran};
