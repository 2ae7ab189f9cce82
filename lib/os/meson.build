fast_sources += files('latch.c', system / 'clock.c')
small_sources += files(system / 'process.c')
if system == 'linux'
  small_sources += files('generic/unload.c', 'linux/boot.c', 'linux/file.c', 'linux/loader.c',
                         'linux/lock.c', 'linux/signals.c', 'linux/sys.c', 'linux/trust.c')
else
  small_sources += files('generic/common.c', 'generic/lock.c', system / 'thread.c')
endif
if system == 'posix'
  small_sources += files('generic/unload.c', 'posix/boot_id.c', 'posix/trust.c')
elif system == 'windows'
  small_sources += files('generic/forkless.c', 'windows/unload.c')
endif
