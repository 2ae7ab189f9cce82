device = declare_dependency(
  dependencies: simulated,
  include_directories: '.',
  link_with: static_library('device', 'device.c', dependencies: private_test,
                            include_directories: ['../machine', '../sim']),
)

foreach name : ['bounds']
  test('series-' + name, executable(name, name + '.c', c_args: sim_args, dependencies: device),
       timeout: 600)
endforeach
foreach name : ['calls']
  test('series-' + name, executable(name, name + '.c', dependencies: public_test), timeout: 300)
endforeach
