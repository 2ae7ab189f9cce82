# These change the machine's clocks or take over a CPU, so only the rows of guests.txt run them.
executable('upheaval', 'upheaval.c', dependencies: bracket)
executable('priority', 'priority.c', dependencies: public_test)
foreach name : ['chrony', 'steering']
  executable(name, name + '.c', 'steered.c', dependencies: bracket)
endforeach
