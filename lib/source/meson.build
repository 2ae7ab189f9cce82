fast_sources += files('observe.c')
small_sources += files('calibrate.c', 'source.c')
