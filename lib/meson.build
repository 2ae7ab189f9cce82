backends = {'x86': 'x86', 'x86_64': 'x86', 'aarch64': 'aarch64', 'riscv32': 'riscv',
            'riscv64': 'riscv', 'arm': 'arm'}
native_backend = backends.get(host_machine.cpu_family(), 'generic')
if native_backend == 'riscv' and system != 'linux'
  native_backend = 'generic'
endif
backend = get_option('counter_backend')
if backend == 'auto'
  backend = native_backend
elif backend not in [native_backend, 'generic']
  error('The @0@ backend cannot run on @1@; choose @2@ or generic'.format(
    backend, host_machine.cpu_family(), native_backend))
endif

# The files that do most of a read or a conversion are compiled for speed, and the rest for size.
fast_sources = files('init.c')
small_sources = []

# Each part uses only those before it.
foreach part : ['math', 'os', 'arch', 'clock', 'perf', 'thread', 'timeline', 'probe']
  subdir(part)
endforeach
lib_sources = fast_sources + small_sources

private_include = include_directories('.')
private_args = ['-include', meson.current_source_dir() / 'config.h',
                '-DTIMECORR_ARCH_' + backend.to_upper()]
threads = system == 'windows' ? declare_dependency() : dependency('threads')
version_script = meson.current_source_dir() / 'libtimecorr.map'

# What follows from the format of object files: PE, Mach-O or ELF.
if system == 'windows'
  exports = []
  foreach word : import('fs').read(version_script).split()
    if word.startswith('timecorr_')
      exports += word.strip(';') + (word.startswith('timecorr_view_') ? ' DATA' : '')
    endif
  endforeach
  shared_settings = {
    'vs_module_defs': configure_file(input: 'timecorr.def.in', output: 'timecorr.def',
                                     configuration: {'exports': '\n'.join(exports)}),
  }
  static_link_args = []
elif host_machine.system() == 'darwin'
  shared_settings = {}
  static_link_args = []
else
  # Lazy binding would run the dynamic linker, with its deep stack, inside a signal handler.
  shared_settings = {
    'link_args': ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete', '-Wl,-z,now',
                  cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions')],
    'link_depends': version_script,
  }
  static_link_args = ['-pthread', '-Wl,-z,nodelete']
endif

code_args = cc.get_supported_arguments('-fno-plt', '-fno-semantic-interposition',
                                       '-ffunction-sections', '-fdata-sections')
# One object without these marks switches branch protection off for the whole program that links it.
foreach macro, flag : {'__CET__': '-fcf-protection',
                       '__ARM_FEATURE_BTI_DEFAULT': '-mbranch-protection=standard'}
  if cc.get_define(macro) == ''
    code_args += cc.get_supported_arguments(flag)
  endif
endforeach
code_settings = {
  'c_args': private_args + code_args,
  'dependencies': threads,
  'gnu_symbol_visibility': 'hidden',
  'include_directories': [public_include, private_include],
}

# A unity build would let one system file's macros reach the files after it.
no_unity = ['unity=off']

small_objects = static_library('timecorr-small', small_sources,
  kwargs: code_settings,
  override_options: no_unity + (get_option('optimization') == '2' ? ['optimization=s'] : []),
  pic: true,
).extract_all_objects(recursive: false)

libtimecorr = both_libraries('timecorr', fast_sources,
  kwargs: code_settings + shared_settings,
  install: true,
  objects: small_objects,
  override_options: no_unity,
  version: meson.project_version(),
)

libtimecorr_shared_dep = declare_dependency(
  include_directories: public_include,
  link_with: libtimecorr.get_shared_lib(),
)
libtimecorr_static_dep = declare_dependency(
  dependencies: threads,
  include_directories: public_include,
  link_with: libtimecorr.get_static_lib(),
)
libtimecorr_dep = (get_option('default_library') == 'static' ? libtimecorr_static_dep
                                                             : libtimecorr_shared_dep)
meson.override_dependency('libtimecorr', libtimecorr_dep)

configure_file(input: '../libtimecorr.pc.in', output: 'libtimecorr.pc',
  configuration: {
    'prefix': get_option('prefix'),
    'libdir': '${prefix}' / get_option('libdir'),
    'includedir': '${prefix}' / get_option('includedir'),
    'static_link_args': ' '.join(static_link_args),
    'version': meson.project_version(),
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)

foreach name : ['timecorr-config.cmake', 'timecorr-config-version.cmake']
  configure_file(input: name + '.in', output: name,
    configuration: {
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
      'shared_dir': get_option('prefix') / get_option(system == 'windows' ? 'bindir' : 'libdir'),
      'shared_name': import('fs').name(libtimecorr.get_shared_lib().full_path()),
      'static_link_args': ';'.join(static_link_args),
      'pointer_size': cc.sizeof('void *'),
      'version': meson.project_version(),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/timecorr',
  )
endforeach
