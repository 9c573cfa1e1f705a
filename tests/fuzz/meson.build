fuzz_targets = ['frames', 'names', 'quantities', 'scanner', 'table'] + (get_option('stores') ? ['urls'] : [])
fuzz_sources = []
foreach name : fuzz_targets
  fuzz_sources += files('targets' / name + '.cpp')
endforeach
fuzz_dep = declare_dependency(
  link_with: static_library('fuzz-targets', fuzz_sources,
    include_directories: [test_include, io_private_include], dependencies: engine_dep,
    override_options: get_option('fuzzers') ? [] : test_options),
  include_directories: test_include, dependencies: engine_dep)

test('fuzz', executable('fuzz_test', 'seeded_test.cpp',
  cpp_args: '-DCLEAVE_STORES=@0@'.format(get_option('stores').to_int()),
  dependencies: [gtest_dep, fuzz_dep], override_options: test_options), timeout: 120)

foreach name : get_option('fuzzers') ? fuzz_targets : []
  executable(name, 'libfuzzer.cpp',
    cpp_args: '-DCLEAVE_FUZZ_TARGET=' + name, link_args: '-fsanitize=fuzzer', dependencies: fuzz_dep)
endforeach
