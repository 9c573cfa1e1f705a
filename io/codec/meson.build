io_sources += files(
  'decode/decode.cpp', 'decode/gzip.cpp', 'decode/input_decoder.cpp', 'decode/run_queue.cpp',
  'decode/sniffer.cpp', 'decode/text.cpp', 'decode/zstd.cpp',
  'encode/encode.cpp', 'encode/gzip.cpp', 'encode/zstd.cpp', 'encode/zstd_join.cpp')
io_deps += [
  dependency('libisal'), dependency('libzstd', version: '>=1.5.0'), dependency('zlib'),
  xxhash_dep.partial_dependency(compile_args: true, includes: true)]
