onnx_messages = custom_target(
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

# Each template becomes a string in templates.h.
templates = configuration_data()
foreach name, file : {'C_TEMPLATE': 'model.c', 'FORTRAN_TEMPLATE': 'model.f90'}
  text = import('fs').read('templates' / file)
  templates.set_quoted(name, text.replace('\\', '\\\\').replace('\n', '\\n'))
endforeach
configure_file(output: 'templates.h', configuration: templates)

export_sources = files('description.c', 'onnx.c', 'onnx_graph.c', 'source.c')
