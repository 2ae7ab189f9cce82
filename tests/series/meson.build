foreach name : ['hints', 'late', 'terms']
  test('series-' + name, executable(name, name + '.c', c_args: sim_args, dependencies: device),
       suite: 'simulated', timeout: 600)
endforeach


# These take the place of the library's own objects, and count their basic blocks.
counted_sources = []
foreach name : ['history/learn', 'history/series', 'history/timeline', 'lookup/compose', 'lookup/run',
                'lookup/search', 'lookup/series_search']
  counted_sources += '../../lib/timeline/' + name + '.c'
endforeach
if cc.has_argument('-fsanitize-coverage=trace-pc') and get_option('b_sanitize') == 'none'
  test('series-cost',
    executable('cost', 'cost.c', dependencies: device,
      link_whole: static_library('counted', counted_sources, dependencies: private_test,
                                 c_args: '-fsanitize-coverage=trace-pc'),
    ),
    suite: 'simulated', timeout: 600,
  )
endif

test('series-calls', executable('calls', 'calls.c', 'twin.c', dependencies: public_test),
     timeout: 300)
test('series-extremes', executable('extremes', 'extremes.c', 'twin.c', dependencies: private_test),
     timeout: 300)
test('series-processes',
  executable('processes', 'processes.c', 'twin.c',
    c_args: sim_args,
    dependencies: [test_support, libtimecorr_static_dep],
    link_args: test_link_args + ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'],
  ),
  timeout: 300,
)
