fast_sources += files('line.c', 'wide.c')
