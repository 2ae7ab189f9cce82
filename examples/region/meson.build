region_example = executable('region', 'collatz.c', 'main.c', 'region.c',
  dependencies: example_common,
)
