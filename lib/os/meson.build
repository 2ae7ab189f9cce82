lib_sources += files('cell.c', 'clock.c', 'directory.c', 'file.c', 'lock.c', 'process.c',
                     'signals.c', 'sys.c', 'text.c')
