reference_dep = declare_dependency(
  link_with: static_library('reference', 'reference.c', dependencies: libm),
  include_directories: include_directories('.'),
)

if have_tools
  bench_program = executable(
    'bendfit-bench',
    'chart.c',
    'machine.c',
    'main.c',
    'measure.c',
    'workload.c',
    c_args: '-ffp-contract=fast',
    dependencies: [tool_dep, reference_dep],
    install: true,
  )
  custom_target(
    output: 'bendfit-bench.1',
    command: [bench_program, '--man'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
  foreach study : ['width', 'batch', 'predict', 'all']
    benchmark(study, bench_program, args: study, timeout: 300, verbose: true)
  endforeach
endif

if mpi.found()
  executable('bendfit-bench-ranks', 'ranks.c', dependencies: [bendfit_mpi_dep, libm])
endif
