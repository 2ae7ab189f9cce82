timecorr_tool = executable('timecorr',
  'cli.c', 'convert.c', 'filter.c', 'load.c', 'main.c', 'names.c', 'output.c', 'probe.c',
  'record.c', 'show.c',
  'text/format.c', 'text/layout.c', 'text/log.c', 'text/reader.c', 'text/settle.c',
  'text/stamp.c', 'text/table.c',
  dependencies: libtimecorr_static_dep,
  install: true,
)
