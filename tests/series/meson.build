device = declare_dependency(
  dependencies: simulated,
  include_directories: '.',
  link_with: static_library('device', 'device.c', dependencies: private_test,
                            include_directories: ['../machine', '../sim']),
)

foreach name : ['bounds', 'late', 'terms']
  test('series-' + name, executable(name, name + '.c', c_args: sim_args, dependencies: device),
       suite: 'simulated', timeout: 600)
endforeach

test('series-calls', executable('calls', 'calls.c', 'twin.c', dependencies: public_test),
     timeout: 300)
test('series-extremes', executable('extremes', 'extremes.c', 'twin.c', dependencies: private_test),
     timeout: 300)
test('series-processes',
  executable('processes', 'processes.c', 'twin.c',
    c_args: sim_args,
    dependencies: [test_support, libtimecorr_static_dep],
    link_args: test_link_args + ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'],
  ),
  timeout: 300,
)
