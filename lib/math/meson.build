lib_sources += files('crc.c', 'fit.c', 'granularity.c', 'wide.c')
