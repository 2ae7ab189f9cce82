fast_sources += files('interpolation.c', 'series.c', 'span.c', 'timeline.c')
small_sources += files('breaks.c', 'spec.c', 'steering.c')
