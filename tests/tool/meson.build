# These scripts run the built programs directly, which a cross build cannot.
tool_python = find_program('python3', required: false)
if meson.is_cross_build() or not tool_python.found()
  subdir_done()
endif

if is_variable('timecorr_tool')
  without_perf = executable('without-perf', 'without_perf.c')
  device = executable('device', 'device.c', dependencies: libtimecorr_static_dep)
  tool_env = {
    'DEVICE': device.full_path(),
    'TIMECORR': timecorr_tool.full_path(),
    'WITHOUT_PERF': without_perf.full_path(),
    'VERSION': meson.project_version(),
  }
  foreach name : ['usage', 'probe', 'record', 'show', 'convert', 'formats', 'units', 'streams',
                  'perf', 'readers', 'killed', 'damage', 'sources', 'clocks', 'chrome', 'dates']
    test('tool-' + name, tool_python, args: ['-B', files('test_@0@.py'.format(name))],
         depends: [timecorr_tool, without_perf, device], env: tool_env,
         suite: 'tool', timeout: 300)
  endforeach
  benchmark('tool-convert', tool_python, args: ['-B', files('bench_convert.py'), timecorr_tool],
            timeout: 300)
endif

if is_variable('api_pages')
  test('tool-man', tool_python, args: ['-B', files('test_man.py')],
    depends: [libtimecorr.get_shared_lib(), api_pages, get_variable('timecorr_tool', [])],
    env: {
      'BUILD': meson.project_build_root(),
      'HEADER': meson.project_source_root() / 'include/timecorr.h',
      'LIBRARY': libtimecorr.get_shared_lib().full_path(),
      'TIMECORR': is_variable('timecorr_tool') ? timecorr_tool.full_path() : '',
    },
    suite: 'tool',
  )
endif
