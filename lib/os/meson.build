lib_sources += files('clock.c', 'directory.c', 'file.c', 'lock.c', 'process.c', 'sys.c', 'cell.c')
