! What from_c.c does, from Fortran.
program from_fortran
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use bendfit
  use omp_lib, only: omp_get_wtime
  implicit none
  integer, parameter :: calls = 100000
  real(dp), allocatable :: x(:, :), y(:), fitted(:)
  real(dp) :: times(4), best(3) = huge(1.0_dp), row(8), one(1)
  character(4096) :: word
  type(bendfit_context) :: context
  type(bendfit_model) :: model
  integer :: rows, file, repeat, i, status

  call get_command_argument(2, word)
  read (word, *) rows
  allocate (x(rows, 8), y(rows), fitted(rows))
  call get_command_argument(1, word)
  open (newunit=file, file=word, access='stream', action='read')
  read (file) x, y
  row = x(1, :)
  context = bendfit_context_new()
  status = bendfit_set(context, 'solver', 'adam') + bendfit_set(context, 'epochs', 20)
  status = status + bendfit_set(context, 'threads', 1)
  do repeat = 1, 5
    times(1) = omp_get_wtime()
    status = status + bendfit_fit(context, x, y, model)
    times(2) = omp_get_wtime()
    status = status + bendfit_predict(context, model, x, fitted)
    times(3) = omp_get_wtime()
    do i = 1, calls
      status = status + bendfit_predict_row(context, model, row, one)
    end do
    times(4) = omp_get_wtime()
    best = min(best, times(2:) - times(:3))
    call bendfit_free(model)
  end do
  if (status /= 0) error stop bendfit_error(context)
  print '("[", es10.4, ",", es10.4, ",", es10.4, "]")', best(:2), best(3) / calls
end program
