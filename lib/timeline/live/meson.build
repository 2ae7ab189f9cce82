fast_sources += files('convert.c', 'cursor.c', 'route.c', 'sync.c', 'unbroken.c')
small_sources += files('added.c', 'dating.c', 'live.c', 'names.c', 'saved.c')
