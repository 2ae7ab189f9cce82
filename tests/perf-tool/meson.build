if not meson.is_cross_build()
  test('perf-reads-time-conv', find_program('time-conv'),
       args: executable('stream', 'stream.c', dependencies: libtimecorr_shared_dep))
endif
