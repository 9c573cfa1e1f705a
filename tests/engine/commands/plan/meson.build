test('plans', executable('plans_test', 'properties_test.cpp', 'steps_test.cpp',
  cpp_args: '-DVERSION_1_PLAN="@0@"'.format(meson.current_source_dir() / 'version-1.plan'),
  dependencies: [gtest_dep, engine_dep, faults_dep], override_options: test_options),
  env: sweep_env, timeout: 300)
