# What a build for another system runs: suites from the other folders, and its own.
portable = declare_dependency(
  compile_args: ['-DPROJECT_VERSION="@0@"'.format(meson.project_version()),
                 '-DCONVERSIONS=1000000'],
  link_with: static_library('portable', '../support/bracket.c', '../series/twin.c',
                            dependencies: test_support, include_directories: public_include),
)
suites = {
  'live/clocks': public_test,
  'live/timeline': public_test,
  'live/tracer': public_test,
  'series/calls': public_test,
  'systems/calls': public_test,
}

if system == 'windows'
  suites += {'systems/dropped': private_test, 'systems/suspended': public_test}
  plugin = shared_module('plugin', 'plugin.c', c_args: private_args,
                         dependencies: libtimecorr_static_dep, include_directories: private_include)
  test('systems-unloading',
       executable('unloading', 'unloading.c', c_args: '-DPLUGIN="libplugin.dll"',
                  dependencies: test_support, link_args: test_link_args),
       depends: plugin, timeout: 600)
  executable('stream', 'stream.c', dependencies: public_test)
  benchmark('reads', executable('bench', 'bench.c', '../bench/measure.c', '../bench/reads.c',
                                dependencies: [libtimecorr_shared_dep, dependency('threads')],
                                link_args: test_link_args),
            timeout: 600)
else
  hosted = declare_dependency(
    dependencies: [public_test, cc.find_library('m')],
    link_args: '-Wl,-z,now',
    include_directories: '../host/support',
    link_with: static_library('host-support',
      '../host/support/census.c', '../host/support/checks.c', '../host/support/spawn.c',
      dependencies: public_test,
    ),
  )
  foreach name : ['arguments', 'deaths', 'processes', 'signals', 'threads']
    suites += {'host' / name: hosted}
  endforeach
  suites += {
    'systems/bsd': declare_dependency(dependencies: private_test, include_directories: 'include'),
    'systems/waiting': declare_dependency(
      dependencies: private_test, link_args: '-Wl,--wrap=timecorr_clock_ns,--wrap=timecorr_yield'),
    'live/thread_time': public_test,
    'registers/registers': declare_dependency(dependencies: public_test, link_args: '-Wl,-z,now'),
    'series/processes': declare_dependency(dependencies: [test_support, libtimecorr_static_dep],
                                           link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'),
  }
endif

foreach path, library : suites
  name = path.replace('/', '-')
  test(name, executable(name, '..' / path + '.c', dependencies: [portable, library]),
       env: {'TEST_MAY_SKIP': 'counter,perf,vector'}, timeout: 600)
endforeach
