# It changes the machine's clocks, so only the rows of guests.txt run it.
executable('upheaval', 'upheaval.c', dependencies: bracket)
