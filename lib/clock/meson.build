fast_sources += files('bracket.c', 'chain.c', 'now.c', 'queue.c', 'segment.c', 'stamp.c', 'ticks.c')
small_sources += files('calibrate.c', 'fit.c', 'granularity.c', 'rates.c', 'source.c')
