! A surrogate inside a Newton solve: at which temperature does a reaction reach a given rate? The
! rate spans decades, so the model fits its logarithm.
program newton
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use bendfit
  implicit none
  integer, parameter :: side = 30
  real(dp) :: x(side * side, 2), state(2), wanted, y(1), slopes(2, 1)
  type(bendfit_context) :: context
  type(bendfit_model) :: model
  integer :: i, j, step
  logical :: outside

  x(:, 1) = [((400 + 600.0_dp * i / (side - 1), j=0, side - 1), i=0, side - 1)]
  x(:, 2) = [((1 + 9.0_dp * j / (side - 1), j=0, side - 1), i=0, side - 1)]
  context = bendfit_context_new()
  call check(bendfit_set(context, 'log', 'y'))
  call check(bendfit_fit(context, x, rate(x(:, 1), x(:, 2)), model))

  state = [700, 3]
  wanted = rate(612.5_dp, 3.0_dp)
  do step = 1, 8
    call check(bendfit_predict_row(context, model, state, y, slopes, outside))
    if (outside) print '(a)', 'outside the training range: do not trust this step'
    state(1) = state(1) - log(y(1) / wanted) * y(1) / slopes(1, 1)
  end do
  print '(a, f0.2)', 'temperature ', state(1) ! 612.50
  call bendfit_free(model)
  call bendfit_free(context)

contains

  ! Stands for a slow simulation.
  elemental real(dp) function rate(temperature, pressure)
    real(dp), intent(in) :: temperature, pressure
    rate = 1e6_dp * sqrt(temperature) * exp(-9000 / temperature) * pressure / (1 + pressure)
  end function

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= 0) error stop bendfit_error(context)
  end subroutine

end program
