lib_sources += files('calibrate.c', 'convert.c', 'live.c', 'now.c', 'observe.c', 'perf_clock.c',
                     'saved.c', 'segment.c', 'source.c', 'ticks.c', 'track.c', 'trust.c',
                     'tsc_conv.c')
