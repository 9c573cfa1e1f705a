#include "machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

uint64_t cpus_in(const std::string& group, bool version_2) {
  const std::string limit = text_of(group + (version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
  char* rest = nullptr;
  const long quota = std::strtol(limit.c_str(), &rest, 10);  // "max" reads as zero
  if (quota <= 0) return UINT64_MAX;
  const long period =
      std::strtol(version_2 ? rest : text_of(group + "/cpu.cfs_period_us").c_str(), nullptr, 10);
  return period > 0 ? static_cast<uint64_t>((quota + period - 1) / period) : UINT64_MAX;
}

uint64_t memory_in(const std::string& group, bool version_2) {
  const std::string limit = text_of(group + (version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
  return io::parse_number(io::trimmed(limit)).value_or(UINT64_MAX);
}

// Lines read "0::/group" in version 2, and "4:cpu,cpuacct:/group" in version 1. Every ancestor's limit binds.
uint64_t cgroup_limit(const std::string& controller, uint64_t (*limit_in)(const std::string&, bool)) {
  uint64_t limit = UINT64_MAX;
  const std::string groups = text_of("/proc/self/cgroup");
  for (const std::string_view line : io::split_at(groups, '\n')) {
    const bool version_2 = line.starts_with("0::");
    if (!version_2 && line.find(':' + controller + ',') == std::string::npos &&
        line.find(':' + controller + ':') == std::string::npos)
      continue;
    const std::string root = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
    std::string_view group = line.substr(line.find(':', line.find(':') + 1) + 1);
    for (; group.size() > 1; group = io::folder_of(group))
      limit = std::min(limit, limit_in(root + std::string(group), version_2));
    limit = std::min(limit, limit_in(root, version_2));
  }
  return limit;
}

}  // namespace

unsigned usable_cpus() {
  cpu_set_t allowed;
  const unsigned cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? static_cast<unsigned>(CPU_COUNT(&allowed))
                            : std::thread::hardware_concurrency();
  return std::max(1U, static_cast<unsigned>(std::min<uint64_t>(cpus, cgroup_limit("cpu", cpus_in))));
}

uint64_t usable_memory_bytes() {
  const auto installed =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return std::min(installed, cgroup_limit("memory", memory_in));
}

}  // namespace cleave::engine
