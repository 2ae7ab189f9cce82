# The regex functions of glibc would make `convert` ten times slower.
pcre2 = dependency('libpcre2-8', required: wanted['tool'])
if not pcre2.found()
  subdir_done()
endif

# Each folder uses only those before it.
timecorr_tool = executable('timecorr',
  'common/cli.c', 'common/pattern.c', 'common/place.c',
  'stamp/digits.c', 'stamp/stamp.c', 'stamp/style.c',
  'timeline/load.c', 'timeline/names.c',
  'text/choose.c', 'text/finder.c', 'text/formats.c', 'text/reader.c', 'text/table.c',
  'convert/convert.c', 'convert/converter.c', 'convert/filter.c', 'convert/from.c',
  'record/answer.c', 'record/output.c', 'record/peers.c', 'record/record.c',
  'main.c', 'probe.c', 'show.c',
  dependencies: [libtimecorr_static_dep, pcre2],
  install: true,
)
