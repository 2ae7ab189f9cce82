fast_sources += files('common.c', 'registers.c', backend / 'counter.c')
if backend == 'x86'
  fast_sources += files('x86/leaf.c', 'x86/save.c', 'x86/vector.c')
elif backend == 'aarch64'
  fast_sources += files('aarch64/save.c', 'aarch64/vector.c')
endif
