lib_sources += files('clock.c', 'directory.c', 'file.c', 'lock.c', 'process.c', 'signals.c',
                     'sys.c', 'cell.c')
