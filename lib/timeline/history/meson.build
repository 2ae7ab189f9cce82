fast_sources += files('interpolation.c', 'learn.c', 'series.c', 'timeline.c')
small_sources += files('breaks.c', 'spec.c', 'steering.c', 'undo.c')
