io_sources += files(
  'files.cpp', 'folders.cpp', 'listing.cpp', 'local_removal.cpp', 'lock_file.cpp',
  'mounts.cpp', 'system.cpp', 'writers.cpp')
