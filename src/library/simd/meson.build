# One helper library for each instruction set and precision. The scheduling flags make GCC
# interleave independent vectors, as Clang does unasked.
kernel_flags = ['-ffp-contract=fast', '-fno-math-errno']
if cc.get_id() == 'gcc'
  kernel_flags += ['-fschedule-insns', '-fsched-pressure']
endif

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mfma'],
  }
endif

kernel_libraries = []
foreach name, flags : instruction_sets
  foreach precision, define : {'double': [], 'single': ['-DBF_SINGLE']}
    kernel_libraries += static_library(
      'kernels_@0@_@1@'.format(name, precision),
      'kernels.c',
      c_args: kernel_flags + flags + define + ['-DINSTRUCTIONS=' + name],
      include_directories: library_headers,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    )
  endforeach
endforeach
