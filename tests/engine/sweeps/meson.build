sweep_test = executable('sweep_test', 'scene.cpp', 'staged_test.cpp', 'stepwise_test.cpp', 'unstaged_test.cpp',
  dependencies: [sweep_dep, jobs_dep], override_options: test_options)
foreach name, filter : {
  'split': 'Split*',
  'plans': 'Plan/*:Task/*:Commit/*',
  'others': '-Split*:Plan/*:Task/*:Commit/*',
}
  test('sweeps-' + name, sweep_test, args: '--gtest_filter=' + filter, env: sweep_env, timeout: 600)
endforeach
