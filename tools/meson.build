# The regex functions of glibc would make `convert` ten times slower.
pcre2 = dependency('libpcre2-8', required: wanted['tool'])
yajl = dependency('yajl', required: wanted['tool'])
if not pcre2.found() or not yajl.found()
  subdir_done()
endif

# Each folder uses only those before it.
timecorr_tool = executable('timecorr',
  'common/cli.c', 'common/pattern.c', 'common/place.c', 'common/seccomp.c',
  'stamp/date.c', 'stamp/digits.c', 'stamp/stamp.c', 'stamp/style.c', 'stamp/unit.c',
  'timeline/converter.c', 'timeline/load.c', 'timeline/names.c',
  'text/finder.c', 'text/reader.c', 'text/writer.c',
  'formats/choose.c', 'formats/chrome.c', 'formats/header.c', 'formats/logs.c',
  'formats/matches.c', 'formats/table.c',
  'convert/convert.c', 'convert/filter.c',
  'record/answer.c', 'record/output.c', 'record/peers.c', 'record/record.c',
  'main.c', 'probe.c', 'show.c',
  dependencies: [libtimecorr_static_dep, pcre2, yajl],
  install: true,
  override_options: no_unity,
)
