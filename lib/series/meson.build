fast_sources += files('compose.c', 'lookup.c', 'series.c')
small_sources += files('block.c', 'spec.c', 'thin.c')
