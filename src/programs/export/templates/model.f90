! @notes
! The frame of a model in Fortran 2008; see ../source.c. Arrays count from 0, as in C.

! @opening
! A model fitted by bendfit. It allocates nothing, and is safe on any thread.
! It is fastest when compiled with -O3 -march=native.
!
! call MODEL_predict(x, y, jacobian)
!   writes the outputs y for the inputs x and, if it is present, dy(k) / dx(j) at jacobian(k, j).
! call MODEL_predict_rows(rows, x, y, jacobian)
!   does the same for x(:, i), y(:, i) and jacobian(:, :, i), with i from 1 to rows.
! MODEL_outside(x)
!   tells whether x leaves the range that the model was trained on, or has a NaN.
!   If the constant "fills" is 1, the model fills such blanks.
!
! Loops over lanes are to become vector instructions, which GCC misses if it first unrolls them
! completely. Hence the directives, which other compilers ignore.
module MODEL_mod
use, intrinsic :: iso_fortran_env, only: dp => real64, int64
implicit none
private
public :: MODEL_predict, MODEL_outside
public :: MODEL_predict_rows
! @about-classes
! The outputs are the probabilities of classes. This gives the name of output k, from 1.
public :: MODEL_class_name
! @procedures
integer, parameter :: ni = inputs, no = outputs
integer, parameter, public :: MODEL_inputs = given
integer, parameter, public :: MODEL_outputs = no

contains

! @probabilities
! From logits f to p = exp(f) / sum exp(f), and dp_k = p_k (df_k - sum_j p_j df_j).
pure recursive subroutine to_probabilities(rows, y, jacobian)
  integer, value :: rows
  real(dp), intent(inout) :: y(no, rows)
  real(dp), intent(inout), optional :: jacobian(no, ni)
  integer :: r, j
  do r = 1, rows
    y(:, r) = exp(y(:, r) - maxval(y(:, r)))
    y(:, r) = y(:, r) / sum(y(:, r))
  end do
  if (.not. present(jacobian)) return
  do j = 1, ni
    jacobian(:, j) = y(:, 1) * (jacobian(:, j) - dot_product(y(:, 1), jacobian(:, j)))
  end do
end subroutine

! @columns
pure recursive subroutine scale_in(rows, x, u)
  integer, value :: rows
  real(dp), intent(in) :: x(0:ni - 1, rows)
  real(dp), intent(out) :: u(0:span - 1, rows)
  integer :: r, j
  do r = 1, rows
    u(span - lanes:, r) = 0
    u(:ni - 1, r) = (x(:, r) - shift(:ni - 1)) * factor(:ni - 1)
  end do
  if (logged_in == 0) return
  do j = 0, ni - 1
    do r = 1, rows * logarithm(j)
      u(j, r) = (log(merge(least(j), x(j, r), x(j, r) < least(j))) - shift(j)) * factor(j)
    end do
  end do
end subroutine

pure recursive subroutine scale_out(rows, sums, y)
  integer, value :: rows
  real(dp), intent(in) :: sums(0:pitch - 1, rows)
  real(dp), intent(out) :: y(0:no - 1, rows)
  integer :: r, k
  do r = 1, rows
    y(:, r) = shift(ni:) + scale(ni:) * (bias(:no - 1) + sums(:no - 1, r))
  end do
  if (logged_out == 0) return
  do k = 0, no - 1
    if (logarithm(ni + k) == 1) y(k, :) = exp(y(k, :))
  end do
end subroutine

! The chain rule, through the scaling of the inputs and the outputs.
pure recursive subroutine unscale_jacobian(x, y, jacobian)
  real(dp), intent(in) :: x(0:ni - 1), y(0:no - 1)
  real(dp), intent(inout) :: jacobian(0:no - 1, 0:ni - 1)
  real(dp) :: inner, outer(0:no - 1)
  integer :: j
  outer = scale(ni:) * merge(y, 1.0_dp, logarithm(ni:) == 1)
  do j = 0, ni - 1
    inner = factor(j)
    if (logged_in > 0 .and. logarithm(j) == 1) then
      inner = merge(0.0_dp, inner / max(x(j), least(j)), x(j) < least(j))
    end if
    jacobian(:, j) = jacobian(:, j) * inner * outer
  end do
end subroutine

! With a jacobian there is only one row.
pure recursive subroutine evaluate(rows, x, y, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: x(ni, rows)
  real(dp), intent(out) :: y(no, rows), u(span, rows), sums(pitch * rows), work(*)
  real(dp), intent(out), optional :: jacobian(no, ni)
  call scale_in(rows, x, u)
  sums = 0
  if (present(jacobian)) jacobian = 0
  ! @call
  call MEMBER_add(rows, u, sums, work, jacobian)
  ! @call-bent
  call MEMBER_add_bent(rows, u, sums, work, jacobian)
  ! @call-mixed
  call MEMBER_add_mixed(rows, u, sums, work, jacobian)
  ! @link
  call scale_out(rows, sums, y)
  if (present(jacobian)) call unscale_jacobian(x, y, jacobian)
  ! @link-classes
  call to_probabilities(rows, y, jacobian)
  ! @entries
end subroutine

! The caller gives some of the inputs. The model adds markers, which are 1 where one is blank.
pure recursive subroutine answer(rows, x, y, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: x(given, rows)
  real(dp), intent(out) :: y(*), u(*), sums(*), work(*)
  real(dp), intent(out), optional :: jacobian(no, *)
  real(dp) :: complete(ni, block), slopes(no, ni)
  integer :: r, j
  if (fills == 0) then
    call evaluate(rows, x, y, u, sums, work, jacobian)
    return
  end if
  do r = 1, rows
    complete(:given, r) = merge(fill, x(:, r), is_blank(x(:, r)))
    complete(given + 1:, r) = merge(1.0_dp, 0.0_dp, is_blank(x(marked(:markers - 1) + 1, r)))
  end do
  if (.not. present(jacobian)) then
    call evaluate(rows, complete, y, u, sums, work)
    return
  end if
  call evaluate(rows, complete, y, u, sums, work, slopes)
  do j = 1, given
    jacobian(:, j) = merge(0.0_dp, slopes(:, j), is_blank(x(j, 1)))
  end do
end subroutine

! Whether it is NaN. The module ieee_arithmetic would save the processor's state at each call.
elemental logical function is_blank(x)
  real(dp), intent(in) :: x
  is_blank = ishft(ishft(transfer(x, 0_int64), 1), -1) > ishft(2047_int64, 52)
end function

pure recursive subroutine MODEL_predict(x, y, jacobian)
  real(dp), intent(in) :: x(given)
  real(dp), intent(out) :: y(no)
  real(dp), intent(out), optional :: jacobian(no, given)
  real(dp) :: u(span), sums(pitch), work(room - span - pitch)
  call answer(1, x, y, u, sums, work, jacobian)
end subroutine

pure recursive subroutine MODEL_predict_rows(rows, x, y, jacobian)
  integer, intent(in) :: rows
  real(dp), intent(in) :: x(given, rows)
  real(dp), intent(out) :: y(no, rows)
  real(dp), intent(out), optional :: jacobian(no, given, rows)
  real(dp) :: u(span, block), sums(pitch, block), work(room - span - pitch, block)
  integer(int64) :: r
  if (present(jacobian)) then
    do r = 1, rows
      call answer(1, x(1, r), y(1, r), u, sums, work, jacobian(1, 1, r))
    end do
  else
    do r = 1, rows, block
      call answer(min(block, int(rows - r + 1)), x(1, r), y(1, r), u, sums, work)
    end do
  end if
end subroutine

pure logical function MODEL_outside(x)
  real(dp), intent(in) :: x(0:given - 1)
  MODEL_outside = .not. all(x >= low(0:given - 1) .and. x <= high(0:given - 1))
end function

end module
