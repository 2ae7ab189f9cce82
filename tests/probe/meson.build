recorded_probe_wraps = ['-Wl,--wrap=timecorr_source', '-Wl,--wrap=timecorr_source_trust',
                        '-Wl,--wrap=timecorr_correlate']
if backend == 'x86'
  recorded_probe_wraps += '-Wl,--wrap=timecorr_x86_cpuid'
endif
test('probe-recorded',
  executable('recorded', 'recorded.c',
    c_args: backend == 'x86' ? ['-DHAS_CPUID'] : [],
    dependencies: recorded_machine,
    link_args: recorded_probe_wraps,
  ),
  suite: 'probe',
)
test('probe-live',
  executable('live', 'live.c',
    dependencies: public_test,
    include_directories: insn_include,
    link_with: insn_support,
  ),
  suite: 'probe',
  timeout: 300,
)
