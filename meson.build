project('libtimecorr', 'c',
  version: '1.3.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'],
)

systems = {'linux': 'linux', 'android': 'linux', 'windows': 'windows'}
native_system = systems.get(host_machine.system(), 'posix')
system = get_option('system') == 'auto' ? native_system : get_option('system')
if system != native_system and [system, native_system] != ['posix', 'linux']
  error('-Dsystem=@0@ cannot run on @1@'.format(system, host_machine.system()))
endif

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-D_TIME_BITS=64',
  cc.get_supported_arguments('-Wconversion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow',
                             '-Wstrict-prototypes', '-Wundef', '-Wvla'),
  language: 'c',
)

if system == 'posix'
  add_project_arguments('-DTIMECORR_OS_POSIX', language: 'c')
endif

# Recent phones have 16 KiB pages, and an NDK before r28 links for 4 KiB.
if cc.get_define('__ANDROID__') != ''
  add_project_link_arguments('-Wl,-z,max-page-size=16384', language: 'c')
endif

# A project that pulls this one in gets the library alone, unless it asks for more.
wanted = {}
foreach part : ['tool', 'examples', 'man', 'tests']
  wanted += {part: get_option(part).disable_auto_if(meson.is_subproject())}
endforeach

foreach part : system == 'linux' ? [] : ['tool', 'examples']
  wanted += {part: wanted[part].require(false, error_message: 'it is for Linux only')}
endforeach

if get_option('unity') == 'on' or (get_option('unity') == 'subprojects' and meson.is_subproject())
  foreach part : ['examples', 'tests']
    wanted += {part: wanted[part].require(false, error_message: 'they need -Dunity=off')}
  endforeach
endif

subdir('include')
subdir('lib')
if wanted['tool'].allowed()
  subdir('tools')
endif
if wanted['examples'].allowed()
  subdir('examples')
endif
if wanted['man'].allowed()
  subdir('docs/man')
endif
if host_machine.system() not in ['linux', 'android', 'windows']
  wanted += {'tests': wanted['tests'].require(false, error_message: 'they need Linux or Windows')}
endif
cmocka = dependency('cmocka', required: wanted['tests'])
if cmocka.found()
  subdir('tests')
endif

summary({'system': system, 'backend': backend})
