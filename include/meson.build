public_include = include_directories('.')
public_header = files('timecorr.h')

install_headers(public_header, 'timecorr.hpp')
install_headers('timecorr/aarch64.h', 'timecorr/compiler.h', 'timecorr/inline.h',
                'timecorr/riscv.h', 'timecorr/x86.h', subdir: 'timecorr')
