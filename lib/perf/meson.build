fast_sources += files('follow.c', 'read.c')
small_sources += files('conv.c', 'conv_record.c', 'model.c', 'renew.c', 'tsc_conv.c')
if system == 'linux'
  fast_sources += files('page.c')
  small_sources += files('correlate.c', 'event.c', 'measure.c')
else
  small_sources += files('absent.c')
endif
