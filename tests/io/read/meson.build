test('io-read', executable('io-read-test', 'buffer_test.cpp', 'local_source_test.cpp', 'pipe_test.cpp',
  include_directories: [test_include, io_private_include], dependencies: [io_dep, gtest_dep],
  override_options: test_options))
