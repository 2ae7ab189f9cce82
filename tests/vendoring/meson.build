if not meson.is_cross_build()
  foreach name : ['files', 'hosts', 'parts', 'projects']
    test('vendoring-' + name, find_program('python3'), args: ['-B', files(name + '.py')],
         suite: 'packaging', timeout: 900)
  endforeach
  test('vendoring-python', find_program('python3'), suite: 'packaging', timeout: 900,
       args: ['-B', files('languages.py'), 'Languages.test_python'])
endif
