fast_sources += files('chain.c', 'convert.c', 'cursor.c', 'now.c', 'perf_clock.c', 'queue.c',
                      'segment.c', 'stamp.c', 'ticks.c', 'update.c')
small_sources += files('added.c', 'live.c', 'perf_column.c', 'perf_model.c', 'perf_renew.c', 'rates.c',
                       'saved.c', 'tsc_conv.c')
