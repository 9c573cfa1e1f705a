if not get_option('stores')
  io_sources += files('left_out.cpp')
  subdir_done()
endif

io_sources += files(
  'address.cpp', 'bucket.cpp', 'stores.cpp',
  'azure/account.cpp', 'azure/container.cpp', 'azure/token.cpp',
  'commit/journal.cpp', 'commit/publisher.cpp', 'commit/store_destination.cpp',
  'http/client.cpp', 'http/connection.cpp', 'http/digest.cpp', 'http/libraries.cpp', 'http/message.cpp',
  'spelling.cpp',
  'login/environment.cpp', 'login/json_fields.cpp',
  's3/keys.cpp', 's3/profile.cpp', 's3/s3_bucket.cpp', 's3/signature.cpp',
  'transfer/object_source.cpp',
  'upload/object_sink.cpp', 'transfer/segment_sizes.cpp', 'transfer/spool.cpp', 'upload/upload_id.cpp',
  'upload/uploads.cpp')

# Only the headers of these two: http/libraries.cpp loads them when a job first needs them.
io_deps += [
  dependency('libcurl', version: '>=7.85.0').partial_dependency(compile_args: true, includes: true),
  dependency('libcrypto', version: '>=3.0.0').partial_dependency(compile_args: true, includes: true),
  dependency('libisal')]
# Static where the system has it so, since each shared library adds to every start.
pugixml_dep = cxx.find_library('pugixml', static: true, has_headers: 'pugixml.hpp', required: false)
io_deps += pugixml_dep.found() ? pugixml_dep : dependency('pugixml')
