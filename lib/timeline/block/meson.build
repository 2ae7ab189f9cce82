small_sources += files('append.c', 'cover.c', 'crc.c', 'drain.c', 'format.c', 'merge.c', 'origin.c',
                       'samples.c')
