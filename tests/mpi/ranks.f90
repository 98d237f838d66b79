! Each rank holds two points of one line, so the fit is right only if all take part.
program ranks
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use bendfit
  use bendfit_mpi
  implicit none
  include 'mpif.h'
  type(bendfit_context) :: context
  type(bendfit_model) :: model
  real(dp) :: x(2, 1), y(1)
  integer :: rank, count, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, count, status)
  x = rank
  context = bendfit_context_new()
  if (bendfit_use_mpi(context, mpi_comm_world) /= 0) error stop 'communicator'
  if (bendfit_set(context, 'model', 'linear') /= 0) error stop 'option'
  if (bendfit_fit(context, x, 3 * x + 1, model) /= 0) error stop bendfit_error(context)
  if (bendfit_predict_row(context, model, [10.0_dp], y) /= 0) error stop bendfit_error(context)
  if (abs(y(1) - 31) > 1e-12_dp) error stop 'prediction'
  if (nint(bendfit_report_number(model, 'rows')) /= 2 * count) error stop 'rows'
  call bendfit_free(model)
  call bendfit_free(context)
  call mpi_finalize(status)
end program
