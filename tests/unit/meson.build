# Built in, so that a guest needs no files.
fixture = custom_target('fixture.h', input: ['../fixtures/version-1.timeline', '../fixtures/version-1.txt'],
  output: 'fixture.h', capture: true, command: [find_program('embed'), '@INPUT@'])

scripted_kernel = []
foreach name : ['clock_jiffy_ns', 'clock_ns', 'event_map', 'event_unmap', 'file_read', 'sys_call']
  scripted_kernel += '-Wl,--wrap=timecorr_' + name
endforeach

foreach name : ['conv', 'correlate', 'format', 'math', 'view']
  test('unit-' + name, executable(name, name + '.c', name == 'format' ? fixture : [],
                                  dependencies: private_test,
                                  link_args: name == 'correlate' ? scripted_kernel : []),
       timeout: 300)
endforeach
