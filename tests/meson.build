gtest_dep = [dependency('gtest', main: true), dependency('gmock')]
# Tests are slow to optimise and gain nothing from it.
test_options = ['optimization=0']
test_include = include_directories('.')
io_private_include = include_directories('../io')
faults_dep = declare_dependency(
  link_with: static_library('faults', 'support/faults_power_cut.cpp',
    include_directories: [test_include, io_include], override_options: test_options),
  include_directories: [test_include, io_include])
sweep_dep = declare_dependency(
  link_with: static_library('sweep', 'support/sweep.cpp',
    dependencies: [gtest_dep, faults_dep], override_options: test_options),
  dependencies: [gtest_dep, faults_dep])
# Sweeps sync thousands of times, which costs nothing in memory.
sweep_env = import('fs').is_dir('/dev/shm') ? {'TMPDIR': '/dev/shm'} : {}

subdir('simd')
test('io-threads', executable('thread_pool_test', 'io/thread_pool_test.cpp',
  dependencies: [gtest_dep, io_dep], override_options: test_options))
test('layers', find_program('python3'), args: files('layers_test.py'))
subdir('io/read')
subdir('io/write')
subdir('io/commit')
subdir('io/codec')
subdir('io/store')
subdir('engine')
subdir('fuzz')
subdir('real')
subdir('stores')
subdir('cluster')
subdir('dropin')
subdir('package')
subdir('docs')
