sanitized = get_option('b_sanitize') != 'none'
host_headers = declare_dependency(
  compile_args: sanitized ? ['-DSANITIZED'] : [],
  include_directories: [public_include, include_directories('support')],
)
host_support = declare_dependency(
  dependencies: [host_headers, cc.find_library('m')],
  link_with: static_library('host-support',
    'support/census.c', 'support/checks.c', 'support/confine.c', 'support/refusals.c',
    'support/spawn.c',
    dependencies: [host_headers, test_support],
  ),
)
# A handler's first call through a lazy binding would count the dynamic linker's stack.
hosted = declare_dependency(dependencies: [host_support, public_test], link_args: '-Wl,-z,now')

foreach name : ['arguments', 'deaths', 'footprint', 'processes', 'signals', 'threads']
  test('host-' + name, executable(name, name + '.c', dependencies: hosted), timeout: 600)
endforeach

# Sanitizers need /proc, address space, a thread of their own and the calls that these take away.
foreach name : ['namespaces', 'resources', 'sandboxes']
  test('host-' + name, executable(name, name + '.c', dependencies: hosted),
       suite: 'no-sanitizer', timeout: 600)
endforeach

if host_machine.cpu_family() in ['x86_64', 'aarch64']
  test('host-pure', executable('pure', 'pure.c', link_args: [test_link_args, '-Wl,--wrap=clock_gettime'],
                               dependencies: [host_support, test_support, libtimecorr_static_dep]),
       suite: 'no-sanitizer', timeout: 600)
endif

# Without optimisation nothing is inlined, which is the harder case for a hook.
foreach level : sanitized ? [] : ['0', '2']
  test('host-hooks-O' + level,
       executable('hooks-O' + level, 'hooks.c', dependencies: hosted,
                  c_args: ['-finstrument-functions', '-O' + level]))
endforeach

# For guests only.
executable('paranoid', 'paranoid.c', dependencies: hosted)
executable('futex_time64', 'futex_time64.c', dependencies: private_test, build_by_default: false)

wraps = []
foreach name : ['malloc', 'calloc', 'realloc', 'timecorr_sys_call', 'timecorr_sys_map']
  wraps += '-Wl,--wrap=' + name
endforeach
failures = executable('failures', 'failures.c', dependencies: [host_support, private_test],
                      link_args: wraps)
test('host-failures', failures, timeout: 600)

# The stepper finds static data by glibc's __data_start.
if backend == 'x86' and host_machine.cpu_family() == 'x86_64' and not sanitized and (
    cc.get_define('__GLIBC__', prefix: '#include <stdio.h>') != '')
  wraps = []
  foreach name : ['arch_read', 'clock_again_ns', 'clock_ns', 'latch_replace', 'sys_call']
    wraps += '-Wl,--wrap=timecorr_' + name
  endforeach
  interleavings = executable('interleavings', 'interleavings.c', 'support/stepper.c',
                             dependencies: [host_support, private_test],
                             link_args: [wraps, '-Wl,--wrap=malloc,-z,now'])
  test('host-interleavings', interleavings, timeout: 600)
endif

plugins = {
  'PLAIN_PLUGIN': shared_module('plain-plugin', 'plain_plugin.c'),
  'SHARED_PLUGIN': shared_module('shared-plugin', 'plugin.c', dependencies: libtimecorr_shared_dep),
  'STATIC_PLUGIN': shared_module('static-plugin', 'plugin.c', dependencies: libtimecorr_static_dep),
  'SHARED_LIBRARY': libtimecorr.get_shared_lib(),
}
plugin_paths = []
plugin_targets = []
foreach macro, target : plugins
  plugin_paths += '-D@0@="@1@"'.format(macro, target.full_path())
  plugin_targets += target
endforeach
loader = [host_support, test_support, cc.find_library('dl', required: false)]

# Dynamic even in a cross build, so that it runs on musl.
loading = executable('loading', 'loading.c', c_args: plugin_paths, link_depends: plugin_targets,
                     dependencies: [loader, libtimecorr_static_dep])
test('host-loading', loading, timeout: 600)

if not meson.is_cross_build() and cc.has_function('mallinfo2', prefix: '#include <malloc.h>')
  soak = executable('soak', 'soak.c', c_args: plugin_paths, link_depends: plugin_targets,
                    dependencies: [loader, libtimecorr_shared_dep])
  test('host-soak', soak, args: '1', suite: 'no-sanitizer', timeout: 600)
endif

if not meson.is_cross_build() and not sanitized
  calls = executable('calls', 'calls.c',
                     dependencies: [host_support, test_support, libtimecorr_static_dep])
  python3 = find_program('python3', native: true)
  test('host-imports', python3, args: [files('imports.py'), libtimecorr.get_shared_lib()])
  test('host-system-calls', python3, args: [files('system_calls.py'), calls], timeout: 600)
  test('host-valgrind', find_program('valgrind.sh'), args: calls, timeout: 600)
endif
