lib_sources += files('conv.c', 'correlate.c', 'event.c', 'page.c', 'record.c')
