io_include = include_directories('include')
io_sources = files('buffer.cpp', 'commit.cpp', 'context.cpp', 'local_volume.cpp', 'profile.cpp', 'thread_pool.cpp', 'error.cpp', 'library.cpp', 'removal.cpp',
  'source.cpp', 'text.cpp')
io_deps = [fmt_dep, json_dep, threads_dep, dependency('dl')]

subdir('local')
subdir('read')
subdir('write')
subdir('commit')
subdir('codec')
subdir('store')

io_lib = static_library('cleave-io', io_sources,
  include_directories: io_include, dependencies: io_deps, gnu_symbol_visibility: 'hidden', pic: true)
io_dep = declare_dependency(link_with: io_lib, include_directories: io_include, dependencies: io_deps)
