fast_sources += files('bracket.c', 'chain.c', 'forecast.c', 'now.c', 'queue.c', 'segment.c',
                      'source.c', 'stamp.c', 'thin.c', 'ticks.c', 'trust.c')
small_sources += files('calibrate.c', 'fit.c', 'fork.c', 'granularity.c', 'rates.c')
