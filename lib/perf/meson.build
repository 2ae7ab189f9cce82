fast_sources += files('page.c')
small_sources += files('correlate.c', 'event.c', 'measure.c')
