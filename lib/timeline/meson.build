lib_sources += files('append.c', 'array.c', 'chord.c', 'format.c', 'leg.c', 'perf_fill.c',
                     'perf_model.c', 'piece.c', 'shed.c', 'slack.c',
                     'thin.c', 'timeline.c')
