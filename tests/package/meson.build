host_python = find_program('python3', native: true)
shared_object = libtimecorr.get_shared_lib()

# Compiling these is the test.
static_library('layout', 'layout.c', include_directories: public_include)

# Release 1.0 is in released/, and each later one in a folder with its number.
foreach suffix : ['', '-1.1', '-1.2', '-1.3']
  static_library('layout-released' + suffix, 'layout.c', c_args: '-DRELEASED_HEADER',
                 include_directories: 'released' + suffix)
  test('released-headers' + suffix,
    executable('released-headers' + suffix, 'released-headers.c',
      dependencies: test_support,
      include_directories: 'released' + suffix,
      link_args: test_link_args,
      link_with: meson.is_cross_build() ? libtimecorr.get_static_lib() : shared_object,
    ),
    suite: 'package',
  )
endforeach

# Instrumentation adds symbols, constructors and libraries of its own.
if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  subdir_done()
endif

test('binary', host_python,
  args: [files('binary.py'), shared_object, libtimecorr.get_static_lib()],
  suite: 'package',
)

if meson.is_cross_build()
  subdir_done()
endif

test('abi', find_program('abi'), args: shared_object, suite: 'packaging', timeout: 300)
test('size', host_python, args: [files('size.py'), libtimecorr.get_static_lib()],
     suite: 'packaging')
test('install', host_python,
  args: [files('install.py'), '--verbose'],
  suite: 'packaging',
  timeout: 900,
)
test('vendoring', host_python, args: [files('vendoring.py'), libtimecorr.get_static_lib()],
     suite: 'packaging')

# As one file the library inlines more, which could deepen the stack of a signal handler.
one_file = static_library('one-file', '../../lib/timecorr.c',
  c_args: '-DTIMECORR_ARCH_' + backend.to_upper(),
  include_directories: [public_include, include_directories('../../lib')],
)
test('one-file-signals',
  executable('one-file-signals', '../host/signals.c',
    dependencies: [host_support, test_support],
    link_args: '-Wl,-z,now',
    link_with: one_file,
  ),
  suite: 'package',
  timeout: 600,
)
