small_sources += files('compact.c', 'extend.c', 'forget.c', 'perf_column.c', 'series_thin.c')
