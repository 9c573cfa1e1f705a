// What can be relied on in the file system that holds a file.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "local/files.h"

namespace cleave::io {

struct MountTraits {
  // FUSE and CIFS may number a file anew whenever the kernel has forgotten it.
  bool has_stable_inodes = false;
  // Only this kernel changes it, so its times are by our clock, and a lease knows of every writer.
  bool is_local = false;
};

// Asks once for each device. Safe on any thread.
class Mounts {
 public:
  explicit Mounts(const Context& context) : context_(context) {}

  // `status` is that of `path`.
  MountTraits traits_of(const std::string& path, const Status& status);

 private:
  const Context& context_;
  std::mutex mutex_;
  std::map<dev_t, MountTraits> known_;
};

}  // namespace cleave::io
