check = dependency('check', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if not check.found()
  subdir_done()
endif

support_dep = declare_dependency(
  link_with: static_library('support', 'library/support.c', include_directories: public_headers, dependencies: check),
  include_directories: [library_headers, include_directories('library')],
  dependencies: [bendfit_static_dep, reference_dep, check],
)

german = custom_target(
  output: 'de_DE.UTF-8',
  command: [find_program('localedef'), '-i', 'de_DE', '-f', 'UTF-8', '@OUTDIR@/de_DE.UTF-8'],
)

wrapped = {
  'calls': [
    'calloc', 'free', 'cblas_dgemm', 'cblas_dger', 'cblas_dgemv', 'cblas_sgemm', 'cblas_sger',
  ],
}
foreach name : [
  'automatic', 'bends',
  'blanks', 'calls', 'classes', 'derivatives', 'engine', 'families', 'files',
  'interface', 'precision', 'simd', 'stopping', 'study', 'threads', 'training',
]
  link_args = []
  foreach function : wrapped.get(name, [])
    link_args += '-Wl,--wrap=' + function
  endforeach
  test(
    name,
    executable(name, 'library' / name + '.c', dependencies: support_dep, link_args: link_args),
    env: {'LOCPATH': meson.current_build_dir()},
    depends: german,
    suite: 'library',
    timeout: 900,
  )
endforeach

test(
  'simd_single',
  executable('simd_single', 'library/simd.c', c_args: '-DBF_SINGLE', dependencies: support_dep),
  suite: 'library',
  timeout: 900,
)

if have_tools
  test('cells', executable('cells', 'table/cells.c', dependencies: [support_dep, tool_dep]), suite: 'programs', timeout: 300)
endif

if have_tools and cc.get_id() == 'clang' and get_option('b_sanitize') != 'none'
  foreach name, parts : {'table': ['table', []], 'array': ['table', '-DARRAY'], 'model': ['model', []]}
    executable(
      'fuzz_' + name,
      'fuzz' / parts[0] + '.c',
      c_args: parts[1],
      link_args: '-fsanitize=fuzzer',
      dependencies: tool_dep,
      build_by_default: false,
    )
  endforeach
endif

fortran = add_languages('fortran', required: get_option('fortran'), native: false)
if fortran
  fortran_dep = declare_dependency(
    link_with: static_library('fortran_module', fortran_module),
    dependencies: bendfit_dep,
  )
  test('fortran', executable('fortran', 'library/fortran.f90', dependencies: fortran_dep), suite: 'library')
endif

if mpi.found()
  mpiexec = find_program('mpiexec')
  # Open MPI must be told that root may run it, and on more ranks than there are cores.
  mpi_environment = {
    'OMPI_ALLOW_RUN_AS_ROOT': '1',
    'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
    'OMPI_MCA_rmaps_base_oversubscribe': '1',
    'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  }
  ranks = executable(
    'ranks',
    'mpi/ranks.c',
    '../src/bindings/mpi/bendfit_mpi.c',
    include_directories: '../src/bindings/mpi',
    dependencies: [support_dep, mpi],
    link_args: '-Wl,--wrap=calloc',
  )
  runs = {
    'one rank': ['1', ranks],
    'two ranks': ['2', ranks],
    'three ranks': ['3', ranks],
    'example': ['2', executable('ranks_example', '../docs/examples/ranks.c', dependencies: [bendfit_mpi_dep, libm])],
  }
  fortran_mpi = fortran ? dependency('mpi', language: 'fortran', required: false) : dependency('', required: false)
  if fortran_mpi.found()
    runs += {
      'from fortran': ['2', executable('ranks_fortran', 'mpi/ranks.f90', fortran_mpi_module, dependencies: [fortran_dep, fortran_mpi], link_with: mpi_library, override_options: ['warning_level=0'])],
    }
  endif
  foreach name, run : runs
    test(name, mpiexec, args: ['-n', run], env: mpi_environment, suite: 'mpi', is_parallel: false, timeout: 600)
  endforeach
endif
