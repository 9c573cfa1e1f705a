// The seam through which tests watch, fail and shorten every call that touches a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cleave::io {

enum class Op {
  open,
  create,
  close,
  stat,
  stat_file_system,
  list,
  read,
  write,
  allocate,
  truncate,
  sync_file,
  sync_folder,
  sync_file_system,
  make_folder,
  rename,
  exchange,
  link,
  remove,
  lock,
  set_mode,
  spawn,
};

struct Call {
  Op op;
  std::string_view path;
  std::string_view target = {};  // of a rename, an exchange or a link
  size_t size_bytes = 0;         // of a read or a write
};

struct Verdict {
  int error = 0;                 // an errno that the call fails with, without being made
  size_t most_bytes = SIZE_MAX;  // makes a read or a write short
};

class Faults {
 public:
  virtual ~Faults() = default;
  // Called on the thread that is about to make the call, so from several at once.
  virtual Verdict before(const Call& call) = 0;
};

}  // namespace cleave::io
