tool_sources = files(
  'terminal/flags.c', 'terminal/message.c', 'terminal/output.c', 'terminal/print.c',
  'terminal/progress.c', 'terminal/statistics.c', 'terminal/words.c',
  'table/announce.c', 'table/cell.c', 'table/cells.c', 'table/column_list.c', 'table/dataset.c',
  'table/categories.c', 'table/classes.c', 'table/date.c',
  'table/derivatives.c', 'table/dialect.c', 'table/header.c', 'table/identifier.c', 'table/lines.c',
  'table/npy.c', 'table/plan.c', 'table/plan_choose.c', 'table/plan_file.c', 'table/records.c',
  'table/rows.c', 'table/sample.c', 'table/separator.c', 'table/series.c', 'table/sniff.c',
  'table/table.c',
  'plot/axis.c', 'plot/plot.c',
)

tool_dependencies = [bendfit_static_dep, glib, libcsv]
tool_dep = declare_dependency(
  link_with: static_library(
    'tool',
    tool_sources,
    include_directories: program_headers,
    dependencies: tool_dependencies,
  ),
  include_directories: program_headers,
  dependencies: tool_dependencies,
)

subdir('export')
subdir('cli')
