fast_sources += files('array.c', 'beyond.c', 'bound.c', 'cache.c', 'interpolation.c', 'lookup.c',
                      'span.c', 'taper.c', 'timeline.c')
small_sources += files('append.c', 'breaks.c', 'compact.c', 'cover.c', 'drain.c', 'extend.c',
                       'forget.c', 'format.c', 'merge.c', 'steering.c')
