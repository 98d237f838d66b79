subdir('library')

openblas = dependency('openblas', version: '>=0.3.21')
# Debian's OpenBLAS has no LAPACKE; conda-forge's and Homebrew's have it built in.
lapacke = cc.has_function('LAPACKE_dgelsd_work', dependencies: openblas) ? [] : dependency('lapacke')
jansson = dependency('jansson')
libm = cc.find_library('m', required: false)
library_dependencies = [openblas, lapacke, jansson, libm, dependency('openmp'), dependency('threads')]

single_library = static_library(
  'single',
  single_sources,
  c_args: '-DBF_SINGLE',
  include_directories: library_headers,
  dependencies: openblas.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

libraries = both_libraries(
  'bendfit',
  library_sources,
  include_directories: library_headers,
  dependencies: library_dependencies,
  link_whole: [kernel_libraries, single_library],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: '1',
  install: installing,
)
bendfit_shared = libraries.get_shared_lib()
bendfit_static = libraries.get_static_lib()

bendfit_dep = declare_dependency(link_with: bendfit_shared, include_directories: public_headers)
meson.override_dependency('bendfit', bendfit_dep)

# The programs, the tests and the Python package carry the library inside them.
bendfit_static_dep = declare_dependency(
  link_with: bendfit_static,
  include_directories: public_headers,
  dependencies: library_dependencies,
)

if installing
  import('pkgconfig').generate(
    bendfit_shared,
    description: 'Small neural networks, linear models and kernel models for numeric data',
    variables: {'fortran_module': '${includedir}/bendfit.f90'},
    libraries_private: cc.get_id() == 'gcc' ? '-lgomp' : [],
  )
endif

tools = get_option('tools').disable_auto_if(meson.is_subproject()).require(installing)
glib = dependency('glib-2.0', version: '>=2.68', required: tools)
libcsv = cc.find_library('csv', has_headers: ['csv.h'], required: tools)
protobuf = dependency('libprotobuf-c', required: tools)
protoc = find_program('protoc-c', required: tools)
have_tools = glib.found() and libcsv.found() and protobuf.found() and protoc.found()
if have_tools
  subdir('programs')
endif

subdir('bindings')
