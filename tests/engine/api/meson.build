test('library-core', executable('core_test', 'core_test.cpp',
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 120)
test('library-c', executable('c_test', 'c_test.cpp', include_directories: test_include,
  dependencies: [gtest_dep, cleave_shared_dep], override_options: test_options), env: sweep_env, timeout: 120)
