test('commit', executable('commit_test', 'commit_test.cpp', 'plan_test.cpp', 'volume_test.cpp',
  dependencies: [gtest_dep, io_dep, faults_dep], override_options: test_options))
test('commit-sweeps', executable('commit_sweep_test', 'sweep_test.cpp',
  dependencies: [io_dep, sweep_dep], override_options: test_options),
  env: sweep_env, timeout: 300)
