# The hot path is measured as a consumer has it: through the shared library's headers and symbols.
bench_sources = files('accuracy.c', 'arrays.c', 'beside.c', 'fresh.c', 'main.c', 'measure.c',
                      'rare.c', 'reads.c', 'singles.c', 'slow_paths.c', 'streams.c',
                      'thread_time.c')
bench_dependencies = [libtimecorr_shared_dep, threads]
bench_args = []

if not meson.is_cross_build()
  # The C++ compiler would link, and may not be the one whose sanitizer the C files need.
  if get_option('b_sanitize') == 'none' and add_languages('cpp', required: false, native: false)
    bench_sources += files('clocks.cc')
    bench_args += '-DHAVE_CXX'
    abseil = dependency('absl_time', required: false)
    if abseil.found()
      bench_sources += files('abseil.cc')
      bench_dependencies += abseil
      bench_args += '-DHAVE_ABSEIL'
    endif
  endif
  benchmark('library', executable('bench', bench_sources, c_args: bench_args,
                                  dependencies: bench_dependencies),
            suite: 'library', timeout: 600)
  benchmark('queue', executable('bench-queue', 'queue/main.c', 'measure.c',
    dependencies: private_test,
    link_args: '-Wl,--wrap=clock_gettime,--wrap=timecorr_lock,--wrap=timecorr_unlock',
  ))
endif
