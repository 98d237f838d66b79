python = import('python').find_installation(pure: false)

python.extension_module(
  '_core',
  'core.c',
  dependencies: [bendfit_static_dep, python.dependency()],
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  gnu_symbol_visibility: 'hidden',
  subdir: 'bendfit',
  install: true,
)

python.install_sources(
  'bendfit/__init__.py', 'bendfit/_arrays.py', 'bendfit/_estimator.py',
  'bendfit/_effect.py',
  'bendfit/_classifier.py', 'bendfit/_frames.py', 'bendfit/_core.pyi', 'bendfit/py.typed',
  subdir: 'bendfit',
)
