! The fixed text of a model in Fortran 2008; see ../source.c. Arrays count from 0, as in C.

! @opening
! A model fitted by bendfit. It allocates nothing, and is safe on any thread.
!
! call MODEL_predict(x, y, jacobian)
!   writes the outputs y for the inputs x and, if it is present, dy(k) / dx(j) at jacobian(k, j).
! MODEL_outside(x)
!   tells whether x leaves the range that the model was trained on.
module MODEL_mod
use, intrinsic :: iso_fortran_env, only: dp => real64
implicit none
private
public :: MODEL_predict, MODEL_outside
! @procedures
integer, parameter :: ni = inputs, no = outputs
integer, parameter, public :: MODEL_inputs = ni
integer, parameter, public :: MODEL_outputs = no

contains

! @sigmoid
pure recursive real(dp) function sigmoid_value(z) result(a)
  real(dp), intent(in) :: z
  a = 1 / (1 + exp(min(-z, 700.0_dp)))
end function
pure recursive real(dp) function sigmoid_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = a - a * a
end function

! @hard-sigmoid
pure recursive real(dp) function hard_sigmoid_value(z) result(a)
  real(dp), intent(in) :: z
  a = min(max(z / 4 + 0.5_dp, 0.0_dp), 1.0_dp)
end function
pure recursive real(dp) function hard_sigmoid_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = merge(0.25_dp, 0.0_dp, a > 0 .and. a < 1)
end function

! @tanh
pure recursive real(dp) function tanh_value(z) result(a)
  real(dp), intent(in) :: z
  a = tanh(z)
end function
pure recursive real(dp) function tanh_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = 1 - a * a
end function

! @relu
pure recursive real(dp) function relu_value(z) result(a)
  real(dp), intent(in) :: z
  a = max(z, 0.0_dp)
end function
pure recursive real(dp) function relu_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = merge(1, 0, a > 0)
end function

! @softplus
pure recursive real(dp) function softplus_value(z) result(a)
  real(dp), intent(in) :: z
  a = max(z, 0.0_dp) + 2 * atanh(1 / (1 + 2 * exp(min(abs(z), 700.0_dp))))
end function
pure recursive real(dp) function softplus_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = 2 / (1 + 1 / max(tanh(a / 2), tiny(a)))
end function

! @identity
pure recursive real(dp) function identity_value(z) result(a)
  real(dp), intent(in) :: z
  a = z
end function
pure recursive real(dp) function identity_slope(a) result(slope)
  real(dp), intent(in) :: a
  slope = real(1, kind(a))
end function

! @poly
pure recursive subroutine poly_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  integer :: n
  do n = 1, size(f) - 1
    f(n) = merge(2 * u * f(n - 1) - f(max(n - 2, 0)), u, n > 1)
    d(n) = merge(2 * (f(n - 1) + u * d(n - 1)) - d(max(n - 2, 0)), 1.0_dp, n > 1)
  end do
end subroutine

! @powers
pure recursive subroutine powers_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  integer :: n
  do n = 1, size(f) - 1
    f(n) = u * f(n - 1)
    d(n) = n * f(n - 1)
  end do
end subroutine

! @fourier
pure recursive subroutine fourier_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  real(dp) :: w
  integer :: n
  do n = 1, size(f) - 1
    w = 3.141592653589793_dp * ((n + 1) / 2)
    f(n) = merge(sin(w * u), cos(w * u), mod(n, 2) == 1)
    d(n) = w * merge(cos(w * u), -sin(w * u), mod(n, 2) == 1)
  end do
end subroutine

! @gauss
pure recursive subroutine gauss_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  real(dp) :: w
  integer :: n
  do n = 1, size(f) - 1
    w = merge((size(f) - 2) / 2.0_dp, 1.0_dp, size(f) > 2)
    f(n) = exp(-(w * u + size(f) / 2.0_dp - n)**2 / 2)
    d(n) = -(w * u + size(f) / 2.0_dp - n) * w * f(n)
  end do
end subroutine

! @network
pure recursive subroutine MEMBER_add(u, y, jacobian)
  real(dp), intent(in) :: u(0:ni - 1)
  real(dp), intent(inout) :: y(0:no - 1)
  real(dp), intent(inout), optional :: jacobian(0:no - 1, 0:ni - 1)
  real(dp) :: v(0:MEMBER_values - 1), delta(0:MEMBER_values - 1), z
  integer :: l, n, m, i, k, last, next, at, w
  v(0:ni - 1) = u
  last = 0
  next = 0
  do l = 0, MEMBER_layers - 1
    n = MEMBER_width(l)
    m = MEMBER_width(l + 1)
    at = last + n
    v(at:at + m - 1) = MEMBER_theta(next + n * m:next + n * m + m - 1)
    do i = 0, n - 1
      z = v(last + i)
      v(at:at + m - 1) = v(at:at + m - 1) + z * MEMBER_theta(next + i * m:next + i * m + m - 1)
    end do
    do i = at, merge(at + m - 1, -1, l + 1 < MEMBER_layers)
      v(i) = FORMULA_value(v(i))
    end do
    next = next + (n + 1) * m
    last = at
  end do
  y = y + v(last:last + no - 1)
  do k = 0, merge(no - 1, -1, present(jacobian))
    w = next
    at = last
    delta(at:at + no - 1) = 0
    delta(at + k) = 1
    do l = MEMBER_layers - 1, 0, -1
      n = MEMBER_width(l)
      m = MEMBER_width(l + 1)
      w = w - (n + 1) * m
      at = at - n
      do i = 0, n - 1
        z = dot_product(MEMBER_theta(w + i * m:w + i * m + m - 1), delta(at + n:at + n + m - 1))
        if (l > 0) delta(at + i) = z * FORMULA_slope(v(at + i))
        if (l == 0) jacobian(k, i) = jacobian(k, i) + z
      end do
    end do
  end do
end subroutine

! @linear
pure recursive subroutine MEMBER_add(u, y, jacobian)
  real(dp), intent(in) :: u(0:ni - 1)
  real(dp), intent(inout) :: y(0:no - 1)
  real(dp), intent(inout), optional :: jacobian(0:no - 1, 0:ni - 1)
  real(dp), dimension(0:MEMBER_functions - 1, 0:ni - 1) :: f, d
  real(dp) :: term(0:no - 1)
  integer :: j, n, t, by, i, moved
  f = 1
  d = 0
  do j = 0, ni - 1
    call FORMULA_fill(u(j), f(:, j), d(:, j))
  end do
  do t = 0, MEMBER_terms - 1
    ! The term itself, and then its derivative through each factor.
    do by = -1, merge(MEMBER_factors - 1, -1, present(jacobian))
      term = MEMBER_theta(t * no:t * no + no - 1)
      moved = 0
      do i = 0, MEMBER_factors - 1
        j = MEMBER_entry(t * MEMBER_factors + i) / MEMBER_functions
        n = mod(MEMBER_entry(t * MEMBER_factors + i), MEMBER_functions)
        term = term * merge(d(n, j), f(n, j), i == by)
        if (i == by) moved = j
      end do
      if (by < 0) y = y + term
      if (by >= 0) jacobian(:, moved) = jacobian(:, moved) + term
    end do
  end do
end subroutine

! @kernel
pure recursive subroutine MEMBER_add(u, y, jacobian)
  real(dp), intent(in) :: u(0:ni - 1)
  real(dp), intent(inout) :: y(0:no - 1)
  real(dp), intent(inout), optional :: jacobian(0:no - 1, 0:ni - 1)
  real(dp) :: v(0:ni - 1), slopes(0:ni - 1), step(0:ni - 1), term(0:no - 1), w(0:3), s, z, far
  integer :: t, j
  v = u
  slopes = MEMBER_precision(0)
  do j = 0, ni - 1
    w = MEMBER_warp(4 * j:4 * j + 3) ! low, factor, bend and gain
    s = 1 + w(2) * (u(j) - w(0)) * w(1)
    z = max(s, min(1.0_dp, 1 + w(2)) / 2)
    far = max(1.0_dp, 1 + w(2))
    if (abs(w(2)) > 0) v(j) = w(3) * (log(z) + (s - z) / far)
    if (abs(w(2)) > 0) slopes(j) = slopes(j) * w(3) * w(1) * w(2) / merge(far, z, s < z)
  end do
  do t = 0, MEMBER_terms - 1
    step = MEMBER_centre(t::MEMBER_terms) - v
    term = MEMBER_theta(t * no:t * no + no - 1) * exp(-0.5_dp * MEMBER_precision(0) * sum(step**2))
    y = y + term
    do j = 0, merge(ni - 1, -1, present(jacobian))
      jacobian(:, j) = jacobian(:, j) + term * step(j) * slopes(j)
    end do
  end do
end subroutine

! @columns
pure recursive subroutine MODEL_predict(x, y, jacobian)
  real(dp), intent(in) :: x(0:ni - 1)
  real(dp), intent(out) :: y(0:no - 1)
  real(dp), intent(out), optional :: jacobian(0:no - 1, 0:ni - 1)
  real(dp) :: u(0:ni - 1), inner(0:ni - 1), outer
  integer :: k
  u = x
  inner = factor(0:ni - 1)
  where (logarithm(0:ni - 1) == 1)
    u = merge(least(0:ni - 1), x, x < least(0:ni - 1))
    inner = merge(0.0_dp, inner / u, x < u)
    u = log(u)
  end where
  u = (u - shift(0:ni - 1)) * factor(0:ni - 1)
  y = 0
  if (present(jacobian)) jacobian = 0
  ! @member
  call MEMBER_add(u, y, jacobian)
  ! @link
  do k = 0, no - 1
    outer = scale(ni + k)
    y(k) = shift(ni + k) + outer * y(k)
    if (logarithm(ni + k) == 1) then
      y(k) = exp(y(k))
      outer = outer * y(k)
    end if
    if (present(jacobian)) jacobian(k, :) = jacobian(k, :) * outer * inner
  end do
end subroutine

pure logical function MODEL_outside(x)
  real(dp), intent(in) :: x(0:ni - 1)
  MODEL_outside = .not. all(x >= low(0:ni - 1) .and. x <= high(0:ni - 1))
end function

end module
