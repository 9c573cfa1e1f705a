executable('tally', 'tally.cpp', dependencies: xxhash_dep)
# A probe must start no slower than the commands do.
executable('probe', 'probe.cpp', dependencies: threads_dep, link_args: command_link_args)
executable('iconv-probe', 'iconv_probe.cpp')
executable('slow-device', 'slow_device.cpp', dependencies: engine_dep)
executable('through-c', 'through_c.cpp', dependencies: cleave_shared_dep)
