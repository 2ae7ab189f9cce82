seam = ['arch_describe', 'arch_read', 'clock_again_ns', 'clock_jiffy_ns', 'clock_ns',
        'clock_traits', 'sys_call', 'sys_map', 'sys_unmap'] + (backend == 'x86' ? ['x86_cpuid'] : [])
wraps = []
foreach name : seam
  wraps += '-Wl,--wrap=timecorr_' + name
endforeach
machine_args = backend == 'x86' ? ['-DHAS_CPUID'] : []

# For suites that run the library on the fake machine.
fake_machine = declare_dependency(
  compile_args: machine_args,
  dependencies: private_test,
  include_directories: '.',
  link_args: wraps,
  link_whole: static_library('machine', 'clocks.c', 'files.c', 'perf.c', 'seam.c',
                             c_args: machine_args, dependencies: private_test),
)
