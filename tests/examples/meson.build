examples = meson.project_source_root() / 'examples'

# These suites hold a whole example, so they run in guests too.
foreach name, sources : {
  'jit-stamps': ['jit/jitdump.c', 'jit/main.c'],
  'profiler-columns': ['profiler/main.c', 'profiler/profile.c', 'profiler/report.c',
                       'profiler/sampler.c', 'profiler/words.c'],
  'region-counts': ['region/collatz.c', 'region/main.c', 'region/region.c'],
  'trace-threads': ['trace/convert.c', 'trace/reader.c', 'trace/writer.c'],
}
  paths = [name + '.c', 'example.c']
  foreach source : sources + ['common/json.c', 'common/util.c']
    paths += examples / source
  endforeach
  wrapped = name == 'region-counts' ? ',--wrap=timecorr_instructions' : ''
  test(name,
    executable(name, paths,
      dependencies: public_test,
      include_directories: ['../../examples/common', '../../examples/region',
                            '../../examples/trace'],
      link_args: '-Wl,--wrap=main' + wrapped,
    ),
    suite: 'examples',
    timeout: 120,
  )
endforeach

python3 = find_program('python3', required: false)
if meson.is_cross_build() or not python3.found() or not wanted['examples'].allowed()
  subdir_done()
endif

programs = {
  'JIT': jit_example,
  'LIBRARY': libtimecorr.get_shared_lib(),
  'PERF_ACCESS': executable('perf-access', 'perf-access.c'),
  'PROFILER': profiler_example,
  'TRACE_CONVERT': trace_convert_example,
}
sanitizers = get_option('b_sanitize')
scripts = {
  'docs': cc.cmd_array() + (sanitizers == 'none' ? [] : ['-fsanitize=' + sanitizers]),
  'jit': [],
  'profiler': [],
  'run': [],
}

on_clock_gettime = ['-include', meson.current_source_dir() / 'on-clock-gettime.h']

if lua.found()
  programs += {'LUA_TRACE': lua_trace_example}
  scripts += {'lua': []}
  lua_trace_on_system_clock = executable('lua-trace-clock-gettime', lua_trace_sources,
    c_args: on_clock_gettime,
    dependencies: [trace_writer, lua],
  )
  benchmark('lua-cost', python3,
    args: [files('cost.py'), 'lua', lua_trace_example, lua_trace_on_system_clock],
    timeout: 120,
  )
else
  test('example-lua', python3,
    args: ['-c', 'print("Lua 5.4 is not installed"); raise SystemExit(77)'],
    suite: 'examples',
  )
endif

if have_jdk
  programs += {
    'JVM_NATIVE': shared_module('subject', 'jvm/subject.c', dependencies: jvmti),
    'JVM_TRACE': jvm_trace_example,
  }
  scripts += {'jvm': [jdk]}
  jvm_trace_on_system_clock = shared_module('jvm-trace-clock-gettime', jvm_trace_sources,
    c_args: on_clock_gettime,
    dependencies: [trace_writer, jvmti],
    gnu_symbol_visibility: 'hidden',
  )
  benchmark('jvm-cost', python3,
    args: [files('cost.py'), 'jvm', jvm_trace_example, jvm_trace_on_system_clock, jdk],
    timeout: 300,
  )
else
  test('example-jvm', python3,
    args: ['-c', 'print("no JDK is installed"); raise SystemExit(77)'],
    suite: 'examples',
  )
endif

if vulkan.found()
  programs += {
    'GPU': gpu_example,
    'VULKAN_DRIVER': shared_module('vulkan-driver', 'vulkan-driver.c',
                                   dependencies: [vulkan, cc.find_library('dl', required: false)]),
  }
  scripts += {'gpu': []}
else
  test('example-gpu', python3,
    args: ['-c', 'print("Vulkan is not installed"); raise SystemExit(77)'],
    suite: 'examples',
  )
endif

named_programs = environment({'PYTHONDONTWRITEBYTECODE': '1'})
built_programs = []
foreach name, program : programs
  named_programs.set(name, program.full_path())
  built_programs += program
endforeach
foreach name, arguments : scripts
  test('example-' + name, python3,
    args: [files(name + '.py'), arguments],
    depends: built_programs,
    env: named_programs,
    # examples/run makes its own build, a JVM cannot load a sanitizer's runtime, and Vulkan's driver
    # has threads and leaks of its own.
    suite: (['examples'] + (name in ['run', 'jvm', 'gpu'] ? ['no-sanitizer'] : []) +
            (name == 'run' ? ['own-build'] : [])),
    timeout: 300,
  )
endforeach
