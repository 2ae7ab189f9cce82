# Each target builds everywhere as a seeded mutation test. With clang and ASan it is also a libFuzzer
# program, guided by coverage of a copy of the library.
guided = cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
if guided
  traced = static_library('traced', lib_sources, c_args: [private_args, '-fsanitize=fuzzer-no-link'],
                          include_directories: [public_include, private_include])
endif

foreach name : ['record', 'series', 'stream', 'timeline']
  target = [name + '.c'] + (name == 'record' ? [] : ['blocks.c'])
  test('fuzz-' + name,
       executable(name, target, 'mutate.c', dependencies: private_test,
                  c_args: get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED']),
       suite: 'fuzz', timeout: 300)
  if guided
    test('libfuzzer-' + name,
         executable('libfuzzer-' + name, target, c_args: [private_args, '-fsanitize=fuzzer'],
                    include_directories: [public_include, private_include],
                    link_args: '-fsanitize=fuzzer', link_with: traced),
         args: ['-seed=1', '-runs=@0@'.format(name == 'series' ? 4000 : 10000), '-max_len=2048',
                '-len_control=0', '-verbosity=0', '-timeout=20', '-malloc_limit_mb=16'],
         timeout: 300)
  endif
endforeach
