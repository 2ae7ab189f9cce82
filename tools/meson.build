# The regex functions of glibc would make `convert` ten times slower.
pcre2 = dependency('libpcre2-8', required: wanted['tool'])
if not pcre2.found()
  subdir_done()
endif

# Each folder uses only those before it: what all share, reading and writing a stamp, finding
# stamps in text, and the subcommands.
timecorr_tool = executable('timecorr',
  'common/cli.c', 'common/pattern.c', 'common/place.c',
  'stamp/digits.c', 'stamp/stamp.c', 'stamp/style.c',
  'text/choose.c', 'text/finder.c', 'text/formats.c', 'text/reader.c', 'text/table.c',
  'commands/answer.c', 'commands/convert.c', 'commands/converter.c', 'commands/filter.c',
  'commands/from.c', 'commands/load.c', 'commands/main.c', 'commands/names.c', 'commands/output.c',
  'commands/peers.c', 'commands/probe.c', 'commands/record.c', 'commands/show.c',
  dependencies: [libtimecorr_static_dep, pcre2],
  install: true,
)
