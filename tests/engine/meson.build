jobs_dep = declare_dependency(
  link_with: static_library('jobs', '../support/jobs.cpp',
    include_directories: test_include, dependencies: [gtest_dep, engine_dep], override_options: test_options),
  dependencies: [gtest_dep, engine_dep, faults_dep])

test('engine', executable('engine_test', 'commands/check_test.cpp', 'table/folder_columns_test.cpp', 'formats/inputs_test.cpp',
  'loop/loop_test.cpp', 'loop/scheduler_test.cpp', 'job/one_table_test.cpp', 'job/output_test.cpp', 'loop/row_check_test.cpp', include_directories: io_private_include,
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 120)
test('changing-inputs', executable('changing_inputs_test', 'table/changing_inputs_test.cpp',
  dependencies: jobs_dep, override_options: test_options), timeout: 120)
test('engine-properties', executable('properties_test', 'job/properties_test.cpp',
  dependencies: jobs_dep, override_options: test_options), timeout: 300)

subdir('loaders')
subdir('api')
subdir('commands/plan')
subdir('sweeps')
test('compact-and-watch', executable('compact_watch_test', 'commands/compact/compact_test.cpp',
  'commands/compact/untidy_test.cpp', 'commands/watch/watch_test.cpp',
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 300)
test('removal', executable('removal_test', 'commands/compact/removal_test.cpp',
  dependencies: jobs_dep, override_options: test_options), env: sweep_env, timeout: 120)
