test_include = include_directories('support')
test_system = (system == 'windows' ? ['support/windows.c'] : ['support/comm.c', 'support/linux.c'])
test_support = declare_dependency(
  dependencies: [cmocka, dependency('threads'), system == 'windows' ? cc.find_library('ntdll') : []],
  include_directories: test_include,
  link_with: static_library('test-support', 'support/test.c', test_system, dependencies: cmocka,
                            include_directories: public_include),
)

# Cross builds link statically, so that a guest or qemu-user needs nothing but the program.
test_link_args = meson.is_cross_build() ? ['-static'] : []

# For suites on the public API alone.
public_test = declare_dependency(
  dependencies: [test_support, meson.is_cross_build() and system != 'windows'
                               ? libtimecorr_static_dep : libtimecorr_shared_dep],
  link_args: test_link_args,
)

# For suites that call internal functions. They see perf through the kernel's own header.
private_args += system == 'linux' ? ['-include', 'linux/perf_event.h'] : []
private_test = declare_dependency(
  compile_args: private_args,
  dependencies: [test_support, libtimecorr_static_dep],
  include_directories: private_include,
  link_args: test_link_args,
)

if system != 'linux'
  subdir('unit')
  subdir('systems')
  subdir_done()
endif

foreach part : ['machine', 'unit', 'live', 'sim', 'series', 'fixtures', 'perf-tool', 'thread',
                'probe', 'host', 'sandbox', 'registers', 'clock-changes', 'fuzz', 'tool', 'examples',
                'package', 'vendoring', 'bench']
  subdir(part)
endforeach
