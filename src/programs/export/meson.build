onnx_messages = custom_target(
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

export_sources = files(
  'arrays.c',
  'c.c',
  'fortran.c',
  'onnx.c',
  'onnx_graph.c',
  'source.c',
)
