jit_example = executable('jit', 'jitdump.c', 'main.c', dependencies: example_common)
