onnx_messages = custom_target(
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

# Each language's template becomes a string in templates.h, with the library's coefficients in
# place of their names. A name is matched with the space after it, or ATANH_1 would match ATANH_10.
fs = import('fs')
coefficients = []
foreach line : fs.read(meson.project_source_root() / 'src/library/simd/coefficients.h').split('\n')
  if line.startswith('#define ')
    coefficients += [line.split()]
  endif
endforeach
templates = configuration_data()
foreach name, language : {'C_TEMPLATE': ['.c', ''], 'FORTRAN_TEMPLATE': ['.f90', '_dp']}
  text = ''
  foreach part : ['model', 'products', 'formulas', 'families', 'bends']
    text += fs.read('templates' / part + language[0])
  endforeach
  foreach words : coefficients
    text = text.replace(words[1] + ' ', words[2] + language[1] + ' ')
  endforeach
  templates.set_quoted(name, text.replace('\\', '\\\\').replace('\n', '\\n'))
endforeach
configure_file(output: 'templates.h', configuration: templates)

export_sources = files(
  'bends.c', 'class_names.c', 'constants.c', 'description.c', 'layout.c', 'onnx.c', 'onnx_graph.c',
  'source.c',
)
