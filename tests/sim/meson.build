simulated = declare_dependency(
  dependencies: fake_machine,
  include_directories: '.',
  link_args: '-Wl,--wrap=timecorr_now,--wrap=timecorr_ticks,--wrap=timecorr_ticks_ordered',
  link_whole: static_library('simulation', 'daemon.c', 'recorded.c', 'simulation.c',
                             dependencies: private_test, include_directories: '../machine'),
)

device = declare_dependency(
  dependencies: simulated,
  link_with: static_library('device', 'device.c', dependencies: private_test,
                            include_directories: '../machine'),
)

# Emulated and sanitized builds run a share of the same sequence.
slow = meson.is_cross_build() or get_option('b_sanitize') != 'none'
sim_args = ['-DCONVERSIONS=@0@'.format(slow ? 100000 : 1000000),
            '-DYEAR_PERIOD_S=@0@'.format(slow ? 2000 : 200),
            '-DSTREAM_SECONDS=@0@'.format(slow ? 500 : 3700)]

foreach name : ['age', 'bounds', 'events', 'fresh', 'idle', 'machines', 'now', 'queue',
                'steering', 'stream', 'systems', 'terms']
  test('sim-' + name, executable(name, name + '.c', c_args: sim_args, dependencies: device),
       suite: 'simulated', timeout: 600)
endforeach
test('sim-forks', executable('forks', 'forks.c', dependencies: device,
                             link_args: '-Wl,--wrap=timecorr_undo_keep,--wrap=timecorr_undo_commit'),
     suite: 'simulated', timeout: 600)
if backend == 'x86'
  test('sim-cpuid', executable('cpuid', 'cpuid.c', dependencies: simulated))
endif
