# The sanitizers bring an allocator of their own.
sanitized = get_option('b_sanitize') != 'none'
own_fmt_dep = declare_dependency(link_whole: static_library('own-fmt', 'fmt.cpp', dependencies: fmt_dep))
command_deps = [cleave_dep, own_fmt_dep, fmt_dep]
if not sanitized
  command_deps += cxx.find_library('mimalloc', required: installs)
  command_deps += declare_dependency(link_whole: static_library('own-new', 'new.cpp'))
endif
# Loading the shared C++ library would take as long as a small job does, and each other one a tenth of that.
# The decompressors read what strangers wrote, so they stay shared, to get the system's updates.
command_link_args = []
if not sanitized
  command_link_args += ['-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections']
  foreach name : ['uring', 'xxhash', 'z']
    if cxx.find_library(name, static: true, required: false).found()
      command_link_args += '-l:lib@0@.a'.format(name)
    endif
  endforeach
  command_link_args += cxx.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
endif

cleave_command = executable('cleave',
  files('command/arguments.cpp', 'command/display.cpp', 'command/help.cpp', 'command/main.cpp'),
  dependencies: command_deps, link_args: command_link_args, build_by_default: installs, install: installs)

split_command = executable('cleave-split',
  files('split/input.cpp', 'split/main.cpp', 'split/names.cpp', 'split/quoting.cpp', 'split/request/flags.cpp',
    'split/request/numbers.cpp', 'split/rules.cpp'),
  dependencies: command_deps, link_args: command_link_args, build_by_default: installs, install: installs)

has_manual = installs and meson.can_run_host_binaries()
if has_manual
  subdir('manual')
endif
