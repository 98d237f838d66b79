! bendfit over MPI, for Fortran. Compile this file after bendfit.f90, and link libbendfit_mpi.
module bendfit_mpi
  use, intrinsic :: iso_c_binding
  use bendfit, only: bendfit_context
  implicit none
  private
  public :: bendfit_use_mpi

  interface
    integer(c_int) function c_use_mpi(context, communicator) bind(c, name='bendfit_use_mpi_handle')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: communicator
    end function
  end interface

contains

  ! With mpi_f08, pass communicator%mpi_val.
  integer function bendfit_use_mpi(context, communicator)
    type(bendfit_context), intent(in) :: context
    integer, intent(in) :: communicator
    bendfit_use_mpi = c_use_mpi(context%handle, communicator)
  end function

end module
