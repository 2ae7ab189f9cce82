# A sanitizer's own hooks use the vector registers.
if (host_machine.cpu_family() in ['x86_64', 'aarch64'] and backend != 'generic' and
    get_option('b_sanitize') == 'none')
  static = executable('static', 'registers.c', c_args: [private_args, '-DINTERNAL_SYMBOLS'],
                      include_directories: private_include,
                      dependencies: libtimecorr_static_dep, link_args: test_link_args)
  test('registers', static, suite: 'package', timeout: 300)
  if not meson.is_cross_build()
    shared = executable('shared', 'registers.c', dependencies: libtimecorr_shared_dep,
                        link_args: '-Wl,-z,now')
    test('registers-system-ticks', shared, args: 'system', timeout: 300)
    test('registers-one-file', find_program('one-file'), suite: 'packaging', timeout: 600)
    test('registers-disassembly', find_program('python3'), args: files('disassembly.py'),
         suite: 'packaging', timeout: 600)
  endif
  if not meson.is_cross_build() and backend == 'x86'
    test('fentry', executable('fentry', 'fentry.c', c_args: ['-pg', '-mfentry'],
                              dependencies: public_test), timeout: 300)
  endif
endif
