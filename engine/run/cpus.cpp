#include "run/cpus.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

#include "io/text.h"

namespace cleave::engine {
namespace {

// Empty if there is no such file. Not through a stream, whose locale takes a tenth of a small job to set up.
std::string text_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::array<char, 4096> text;
  return {text.data(), file ? std::fread(text.data(), 1, text.size(), file.get()) : 0};
}

unsigned quota_in(const std::string& group, bool version_2) {
  const std::string limit = text_of(group + (version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
  char* rest = nullptr;
  const long quota = std::strtol(limit.c_str(), &rest, 10);  // "max" reads as zero
  if (quota <= 0) return UINT_MAX;
  const long period =
      std::strtol(version_2 ? rest : text_of(group + "/cpu.cfs_period_us").c_str(), nullptr, 10);
  return period > 0 ? static_cast<unsigned>((quota + period - 1) / period) : UINT_MAX;
}

// Lines read "0::/group" in version 2, and "4:cpu,cpuacct:/group" in version 1. Every ancestor's quota binds.
unsigned cgroup_quota() {
  unsigned cpus = UINT_MAX;
  const std::string groups = text_of("/proc/self/cgroup");
  for (const std::string_view line : io::split_at(groups, '\n')) {
    const bool version_2 = line.starts_with("0::");
    if (!version_2 && line.find(":cpu,") == std::string::npos && line.find(":cpu:") == std::string::npos)
      continue;
    const std::string root = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    std::string_view group = line.substr(line.find(':', line.find(':') + 1) + 1);
    for (; group.size() > 1; group = io::folder_of(group))
      cpus = std::min(cpus, quota_in(root + std::string(group), version_2));
    cpus = std::min(cpus, quota_in(root, version_2));
  }
  return cpus;
}

}  // namespace

unsigned usable_cpus() {
  cpu_set_t allowed;
  const unsigned cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? static_cast<unsigned>(CPU_COUNT(&allowed))
                            : std::thread::hardware_concurrency();
  return std::max(1U, std::min(cpus, cgroup_quota()));
}

}  // namespace cleave::engine
