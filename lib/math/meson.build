fast_sources += files('line.c', 'wide.c')
small_sources += files('conv.c', 'conv_record.c', 'crc.c', 'fit.c', 'granularity.c')
