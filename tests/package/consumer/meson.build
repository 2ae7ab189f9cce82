project('consumer', 'c')
executable('consumer', 'consumer.c', dependencies: dependency('libtimecorr'))
