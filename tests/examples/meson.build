examples = meson.project_source_root() / 'examples'

# These suites hold a whole example, so they run in guests too.
foreach name, sources : {
  'jit-stamps': ['jit/jitdump.c', 'jit/main.c'],
  'profiler-columns': ['profiler/main.c', 'profiler/profile.c', 'profiler/report.c',
                       'profiler/sampler.c', 'profiler/words.c'],
  'region-counts': ['region/collatz.c', 'region/main.c', 'region/region.c'],
}
  paths = [name + '.c', 'example.c']
  foreach source : sources + ['common/json.c', 'common/util.c']
    paths += examples / source
  endforeach
  wrapped = name == 'region-counts' ? ',--wrap=timecorr_instructions' : ''
  test(name,
    executable(name, paths,
      dependencies: public_test,
      include_directories: ['../../examples/common', '../../examples/region'],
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
  'LUA_CONVERT': lua_convert_example,
  'PERF_ACCESS': executable('perf-access', 'perf-access.c'),
  'PROFILER': profiler_example,
}
sanitizers = get_option('b_sanitize')
scripts = {
  'docs': cc.cmd_array() + (sanitizers == 'none' ? [] : ['-fsanitize=' + sanitizers]),
  'jit': [],
  'profiler': [],
  'run': [],
}

if lua.found()
  programs += {'LUA_TRACE': lua_trace_example}
  scripts += {'lua': []}
  lua_trace_on_system_clock = executable('lua-trace-clock-gettime', lua_trace_sources,
    c_args: '-DSTAMP_WITH_CLOCK_GETTIME',
    dependencies: [example_common, lua],
  )
  benchmark('lua-cost', python3,
    args: [files('lua-cost.py'), lua_trace_example, lua_trace_on_system_clock],
    timeout: 120,
  )
else
  test('example-lua', python3,
    args: ['-c', 'print("Lua 5.4 is not installed"); raise SystemExit(77)'],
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
    # examples/run makes its own build, so one configuration is enough for it.
    suite: ['examples'] + (name == 'run' ? ['no-sanitizer'] : []),
    timeout: 300,
  )
endforeach
