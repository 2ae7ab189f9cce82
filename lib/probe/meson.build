if system != 'linux'
  small_sources += files('absent.c')
  subdir_done()
endif
small_sources += files('android.c', 'clocks.c', 'counters.c', 'emulation.c', 'probe.c', 'refusal.c',
                       'sources.c')
