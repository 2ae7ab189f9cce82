fast_sources += files('latch.c', 'linux/clock.c')
small_sources += files('linux/file.c', 'linux/identity.c', 'linux/lock.c', 'linux/process.c',
                       'linux/signals.c', 'linux/sys.c', 'linux/trust.c')
