// What this process may use of the machine, given its affinity and its cgroup.
#pragma once

#include <cstdint>

namespace cleave::engine {

unsigned usable_cpus();
uint64_t usable_memory_bytes();

}  // namespace cleave::engine
