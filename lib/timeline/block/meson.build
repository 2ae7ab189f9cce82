small_sources += files('append.c', 'contents.c', 'cover.c', 'crc.c', 'drain.c', 'format.c',
                       'frame.c', 'merge.c', 'old.c', 'origin.c', 'samples.c')
