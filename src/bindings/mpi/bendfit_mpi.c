#include "bendfit_mpi.h"

#include <limits.h>

/* The communicator's Fortran handle is an integer, so it fits in the callback's pointer. */
static int sum(double *values, int64_t count, void *user)
{
    return count > INT_MAX || MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM,
                                            MPI_Comm_f2c((MPI_Fint)(intptr_t)user)) != MPI_SUCCESS;
}

bendfit_status bendfit_use_mpi(bendfit_context *context, MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return bendfit_set_processes(context, 0, 1, NULL, NULL);
    int rank = 0, count = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &count);
    return bendfit_set_processes(context, rank, count, sum,
                                 (void *)(intptr_t)MPI_Comm_c2f(communicator));
}

bendfit_status bendfit_use_mpi_handle(bendfit_context *context, MPI_Fint communicator)
{
    return bendfit_use_mpi(context, MPI_Comm_f2c(communicator));
}
