thread_include = include_directories('.')
thread_args = get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED']
thread_support = static_library('thread-support', 'counting.c', 'cpu.c',
  c_args: thread_args,
  dependencies: test_support,
  include_directories: public_include,
)

foreach name : ['recorded', host_machine.cpu_family() == 'riscv64' and backend == 'riscv' ? 'instret'
                                                                                         : 'page']
  test('thread-' + name,
    executable(name, name + '.c', dependencies: fake_machine, link_with: thread_support),
    suite: 'thread',
    timeout: 300,
  )
endforeach

# Only guests with --icount can run these.
foreach name : ['exact', 'uneven']
  executable(name, name + '.c', dependencies: private_test, link_with: thread_support)
endforeach

test('thread-cpu-time',
  executable('cpu_time', 'cpu_time.c',
    c_args: thread_args,
    dependencies: private_test,
    link_args: ['-Wl,--wrap=timecorr_clock_ns', '-Wl,--wrap=timecorr_sys_call'],
    link_with: thread_support,
  ),
  suite: 'thread',
  timeout: 300,
)

# Each of these is built twice: for a PMU, and with the task clock in its place.
stand_in = declare_dependency(
  dependencies: private_test,
  link_args: '-Wl,--wrap=timecorr_sys_call',
  sources: files('stand_in.c'),
)
thread_wraps = {
  'threads': [],
  'resources': ['-Wl,--wrap=timecorr_sys_map', '-Wl,--wrap=pthread_key_create',
                '-Wl,--wrap=pthread_setspecific', '-Wl,--wrap=pthread_atfork'],
}
foreach name, wraps : thread_wraps
  foreach suffix, event : {'': private_test, '-stand-in': stand_in}
    program = executable(name + suffix, name + '.c',
      build_by_default: suffix != '',
      c_args: thread_args,
      dependencies: event,
      link_args: wraps,
      link_with: thread_support,
    )
  endforeach
  test('thread-' + name, program, suite: 'thread', timeout: 300)
endforeach

# A sanitizer is done with a thread by its last destructor, and needs more rights than these leave.
on_glibc = not meson.is_cross_build() and cc.has_function('__libc_free')
event = meson.is_cross_build() and host_machine.cpu_family() == 'aarch64' ? private_test : stand_in
if get_option('b_sanitize') == 'none'
  test('thread-locked',
    executable('locked', 'locked.c', dependencies: event, link_with: thread_support),
    suite: 'thread',
    timeout: 300,
  )
  exits = executable('exits', 'exits.c',
    c_args: on_glibc ? '-DHOOKS_FREE' : [],
    dependencies: event,
    link_with: thread_support,
  )
  test('thread-exits', exits, suite: 'thread', timeout: 300)
  if cc.get_id() == 'gcc' and backend != 'generic'
    test('thread-100000-exits', exits, args: '100000', suite: 'thread', timeout: 300)
  endif
endif

# Dynamically linked even in a cross build, whose guest is given the toolchain's C library.
thread_plugin = shared_module('plugin', 'plugin.c',
  meson.is_cross_build() ? [] : 'stand_in.c',
  c_args: private_args,
  dependencies: libtimecorr_static_dep,
  include_directories: private_include,
  link_args: ['-Wl,--exclude-libs=ALL'] + (
    meson.is_cross_build() ? [] : ['-Wl,--wrap=timecorr_sys_call']),
)
plugin_paths = ['-DPLUGIN="@0@"'.format(thread_plugin.full_path())]
plugins = [thread_plugin]
if on_glibc
  plugins += shared_module('old-android-plugin', 'plugin.c', 'stand_in.c', 'old_android.c',
    '../../lib/os/linux/process.c',
    c_args: [private_args, '-D__ANDROID_API__=21'],
    dependencies: libtimecorr_static_dep,
    include_directories: private_include,
    link_args: ['-Wl,--exclude-libs=ALL', '-Wl,--wrap=timecorr_sys_call',
                '-Wl,--wrap=pthread_atfork'],
  )
  plugin_paths += '-DOLD_ANDROID_PLUGIN="@0@"'.format(plugins[1].full_path())
endif
guest_link_args = []
guest_rpath = ''
if meson.is_cross_build() and host_machine.cpu_family() == 'aarch64'
  guest_link_args = ['-Wl,--dynamic-linker=/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1',
                     '-Wl,--disable-new-dtags']
  guest_rpath = '/usr/aarch64-linux-gnu/lib:' + meson.project_build_root() / 'lib'
endif
loaded = executable('loaded', 'loaded.c',
  build_rpath: guest_rpath,
  c_args: plugin_paths,
  dependencies: [test_support, libtimecorr_shared_dep, cc.find_library('dl', required: false)],
  link_args: guest_link_args,
  link_depends: plugins,
  link_with: thread_support,
)
if not meson.is_cross_build()
  test('thread-loaded', loaded, suite: 'thread')
endif
