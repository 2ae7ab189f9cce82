fast_sources += files('convert.c', 'cursor.c', 'open.c', 'route.c', 'sync.c', 'unbroken.c', 'update.c')
small_sources += files('added.c', 'dating.c', 'live.c', 'names.c', 'saved.c')
