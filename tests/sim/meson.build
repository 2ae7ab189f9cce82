wraps = []
foreach name : ['arch_describe', 'arch_read', 'clock_ns', 'correlate', 'file_read', 'now',
                'page_fetch', 'page_map', 'ticks_ordered']
  wraps += '-Wl,--wrap=timecorr_' + name
endforeach
simulated = declare_dependency(
  dependencies: private_test,
  include_directories: '.',
  link_args: wraps,
  link_whole: static_library('machine', 'machine.c', 'recorded.c', dependencies: private_test),
)

# Emulated and sanitized builds run a share of the same sequence.
slow = meson.is_cross_build() or get_option('b_sanitize') != 'none'
sim_args = ['-DCONVERSIONS=@0@'.format(slow ? 100000 : 1000000),
            '-DYEAR_PERIOD_S=@0@'.format(slow ? 2000 : 200)]

foreach name : ['age', 'bounds', 'events', 'machines', 'now']
  test('sim-' + name, executable(name, name + '.c', c_args: sim_args, dependencies: simulated),
       timeout: 600)
endforeach
if backend == 'x86'
  test('sim-cpuid', executable('cpuid', 'cpuid.c', dependencies: simulated,
                               link_args: '-Wl,--wrap=timecorr_x86_cpuid'))
endif
