example_common = declare_dependency(
  dependencies: meson.is_cross_build() ? libtimecorr_static_dep : libtimecorr_dep,
  include_directories: 'common',
  link_args: meson.is_cross_build() ? ['-static'] : [],
  link_with: static_library('example-common', 'common/json.c', 'common/util.c',
    gnu_symbol_visibility: 'hidden',
  ),
)

subdir('profiler')
subdir('trace')
subdir('lua')
subdir('jvm')
subdir('jit')
subdir('region')
subdir('gpu')
