example_common = declare_dependency(
  dependencies: meson.is_cross_build() ? libtimecorr_static_dep : libtimecorr_dep,
  include_directories: 'common',
  link_args: meson.is_cross_build() ? ['-static'] : [],
  link_with: static_library('example-common', 'common/json.c', 'common/util.c'),
)

subdir('profiler')
subdir('lua')
subdir('jit')
subdir('region')
