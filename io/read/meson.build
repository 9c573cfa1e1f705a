io_sources += files(
  'backend/reader.cpp', 'backend/ring.cpp',
  'identity.cpp', 'large_file.cpp', 'local_file.cpp', 'local_source.cpp', 'pipe.cpp', 'small_files.cpp')
io_deps += dependency('liburing', version: '>=2.3')
