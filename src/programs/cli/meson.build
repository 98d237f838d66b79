bendfit_program = executable(
  'bendfit',
  'baseline.c', 'compare.c', 'curve.c', 'demo.c', 'describe.c', 'eval.c', 'export.c', 'fit.c',
  'fit_report.c', 'forecast.c', 'info.c', 'inputs.c', 'main.c', 'pictures.c', 'predict.c',
  'incomplete.c', 'keep.c',
  'scores.c', 'study.c', 'summary.c', 'sweep.c', 'wild.c',
  'class_pictures.c', 'classes.c', 'effects.c', 'explain.c',
  export_sources,
  onnx_messages,
  dependencies: [tool_dep, protobuf],
  install: true,
)

custom_target(
  output: 'bendfit.1',
  command: [bendfit_program, '--man'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
