if system != 'linux'
  small_sources += files('absent.c')
  subdir_done()
endif
fast_sources += files('counter.c', 'cpu_time.c', 'instructions.c')
small_sources += files('cores.c', 'events.c', 'pages.c', 'threads.c')
