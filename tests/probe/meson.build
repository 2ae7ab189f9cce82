test('probe-recorded',
  executable('recorded', 'recorded.c', 'properties.c', dependencies: fake_machine),
  suite: 'probe',
)
test('probe-live',
  executable('live', 'live.c',
    dependencies: public_test,
    include_directories: thread_include,
    link_with: thread_support,
  ),
  suite: 'probe',
  timeout: 300,
)
