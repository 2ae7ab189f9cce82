fast_sources += files('array.c', 'beyond.c', 'bound.c', 'cache.c', 'compose.c', 'run.c', 'search.c',
                      'series_search.c', 'taper.c')
