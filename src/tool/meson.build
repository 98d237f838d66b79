tool_sources = files(
  'axis.c',
  'cell.c',
  'cells.c',
  'dataset.c',
  'date.c',
  'flags.c',
  'header.c',
  'layout.c',
  'message.c',
  'npy.c',
  'output.c',
  'plan.c',
  'plan_choose.c',
  'plan_file.c',
  'plot.c',
  'print.c',
  'progress.c',
  'records.c',
  'separator.c',
  'series.c',
  'statistics.c',
  'table.c',
)

tool_dependencies = [bendfit_static_dep, glib, libcsv]
tool_dep = declare_dependency(
  link_with: static_library(
    'tool',
    tool_sources,
    include_directories: internal_headers,
    dependencies: tool_dependencies,
  ),
  include_directories: internal_headers,
  dependencies: tool_dependencies,
)
