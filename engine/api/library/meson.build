# Both libraries are made of the objects that the commands link.
layers = [engine_lib, io_lib, simd_lib]
exports = meson.current_source_dir() / 'exports.map'
# A parent project links the engine into its own programs, and installs none of ours.
installs = not meson.is_subproject()

shared_lib = shared_library('cleave', link_whole: layers,
  link_args: '-Wl,--version-script=' + exports, link_depends: exports,
  version: meson.project_version(), soversion: 0, build_by_default: installs, install: installs)
cleave_shared_dep = declare_dependency(link_with: shared_lib, include_directories: public_include)

if not installs
  subdir_done()
endif

objects = []
foreach layer : layers
  objects += layer.extract_all_objects(recursive: false)
endforeach
static_library('cleave', objects: objects, install: true)

install_subdir('../../include/cleave', install_dir: get_option('includedir'))
install_headers('../../../io/include/cleave/error.hpp', subdir: 'cleave')

# As flags and not as Requires.private, for which even users of the shared library would need -dev packages.
private_libs = ['-ldl', '-lfmt', '-lisal', '-luring', '-lxxhash', '-lz', '-lzstd']
if get_option('stores')
  private_libs += ['-lpugixml']
endif
import('pkgconfig').generate(name: 'cleave', description: 'Split and merge delimited files',
  libraries: ['-L${libdir}', '-lcleave'], libraries_private: private_libs + ['-lstdc++', '-lm', '-pthread'])
