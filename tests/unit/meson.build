# Built in, so that a guest needs no files.
fixture = custom_target('fixture.h',
  input: ['../fixtures/version-1.timeline', '../fixtures/version-1.txt',
          '../fixtures/version-2.timeline', '../fixtures/version-2.txt',
          '../fixtures/version-3.timeline', '../fixtures/version-3.txt',
          '../fixtures/stream-1.1.timeline', '../fixtures/stream-1.1.txt'],
  output: 'fixture.h', capture: true, command: [find_program('embed'), '@INPUT@'])

foreach name : ['format', 'math', 'view'] + (system == 'linux' ? ['conv', 'correlate'] : [])
  test('unit-' + name, executable(name, name + '.c', name == 'format' ? fixture : [],
                                  dependencies: name == 'correlate' ? fake_machine : private_test),
       timeout: 300)
endforeach

if system == 'linux'
  counted = ['memmove', 'timecorr_cover', 'timecorr_crc32', 'timecorr_series_push',
             'timecorr_timeline_search']
  test('unit-append', executable('append', 'append.c', dependencies: private_test,
                                 link_args: '-Wl,--wrap=' + ',--wrap='.join(counted)),
       timeout: 300)
endif
