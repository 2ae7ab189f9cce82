fast_sources += files('latch.c', system / 'clock.c')
small_sources += files( system / 'process.c')
if system == 'linux'
  small_sources += files('linux/boot.c', 'linux/file.c', 'linux/identity.c', 'linux/loader.c',
                         'linux/lock.c', 'linux/signals.c', 'linux/sys.c', 'linux/trust.c')
else
  small_sources += files('generic/environment.c', 'generic/lock.c', 'generic/trust.c')
endif
if system == 'posix'
  small_sources += files('posix/boot_id.c', 'posix/thread.c', 'posix/trust.c')
endif
small_sources += files(system == 'windows' ? 'windows/unload.c' : 'generic/unload.c')
