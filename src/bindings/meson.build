if get_option('python')
  subdir('python')
endif

# Compiled Fortran modules suit only one compiler, so users get the source.
fortran_module = files('fortran/bendfit.f90')
fortran_mpi_module = files('mpi/bendfit_mpi.f90')
bendfit_fortran_dep = declare_dependency(sources: fortran_module, dependencies: bendfit_dep)
if installing
  install_headers(fortran_module)
endif

mpi = dependency('mpi', language: 'c', required: get_option('mpi').require(installing))
if mpi.found()
  mpi_library = library(
    'bendfit_mpi',
    'mpi/bendfit_mpi.c',
    dependencies: [bendfit_dep, mpi],
    version: meson.project_version(),
    install: true,
  )
  bendfit_mpi_dep = declare_dependency(
    link_with: mpi_library,
    include_directories: include_directories('mpi'),
    dependencies: [bendfit_dep, mpi],
  )
  meson.override_dependency('bendfit-mpi', bendfit_mpi_dep)
  install_headers('mpi/bendfit_mpi.h', fortran_mpi_module)
  import('pkgconfig').generate(
    name: 'bendfit-mpi',
    description: 'bendfit over MPI ranks; compile with mpicc or mpifort',
    libraries: ['-L${libdir}', '-lbendfit_mpi'],
    requires: 'bendfit',
  )
endif
