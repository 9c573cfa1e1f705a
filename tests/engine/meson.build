jobs_dep = declare_dependency(
  link_with: static_library('jobs', '../support/jobs.cpp',
    include_directories: test_include, dependencies: [gtest_dep, engine_dep], override_options: test_options),
  dependencies: [gtest_dep, engine_dep, faults_dep])

test('engine', executable('engine_test', 'check_test.cpp', 'folder_columns_test.cpp', 'inputs_test.cpp',
  'loop_test.cpp', 'one_table_test.cpp', 'output_test.cpp', 'row_check_test.cpp', include_directories: io_private_include,
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 120)
test('changing-inputs', executable('changing_inputs_test', 'changing_inputs_test.cpp',
  dependencies: jobs_dep, override_options: test_options), timeout: 120)
test('engine-properties', executable('properties_test', 'properties_test.cpp',
  dependencies: jobs_dep, override_options: test_options), timeout: 300)

subdir('loaders')
subdir('plan')
subdir('sweeps')
test('compact-and-watch', executable('compact_watch_test', 'compact/compact_test.cpp',
  'compact/untidy_test.cpp', 'watch/watch_test.cpp',
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 300)
test('removal', executable('removal_test', 'compact/removal_test.cpp',
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 120)
