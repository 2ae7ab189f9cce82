profiler_example = executable('profiler', 'main.c', 'profile.c', 'report.c', 'sampler.c', 'words.c',
  dependencies: example_common,
)
