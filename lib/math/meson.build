lib_sources += files('fit.c', 'granularity.c', 'wide.c')
