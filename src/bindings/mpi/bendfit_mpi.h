/* One model from rows that are spread over MPI ranks. Link libbendfit_mpi as well. */
#ifndef BENDFIT_MPI_H
#define BENDFIT_MPI_H

#include "bendfit.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on bendfit_fit, bendfit_fit_from and bendfit_loss on this context are collective: every
 * rank calls them, with the same options and its own rows, and gets the same result. They call MPI
 * on the calling thread alone. The communicator must outlive them; MPI_COMM_NULL undoes this. */
bendfit_status bendfit_use_mpi(bendfit_context *context, MPI_Comm communicator);

/* The same, for a Fortran handle. */
bendfit_status bendfit_use_mpi_handle(bendfit_context *context, MPI_Fint communicator);

#ifdef __cplusplus
}
#endif
#endif
