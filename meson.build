project(
  'bendfit',
  'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DBENDFIT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-fno-math-errno', '-mprfchw'),
  language: 'c',
)

public_headers = include_directories('include')
library_headers = include_directories('include', 'src/library')
program_headers = include_directories('include', 'src/programs')

# A wheel holds the Python package and nothing else.
installing = not get_option('python')
if installing
  install_headers('include/bendfit.h')
endif

subdir('src')
subdir('bench')
if installing and not get_option('tests').disabled()
  subdir('tests')
endif
