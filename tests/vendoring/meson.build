if not meson.is_cross_build()
  foreach name : ['files', 'projects']
    test('vendoring-' + name, find_program('python3'), args: ['-B', files(name + '.py')],
         suite: 'packaging', timeout: 900)
  endforeach
endif
