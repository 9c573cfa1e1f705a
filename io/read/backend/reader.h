// The seam between the back ends: all that differs between io_uring and plain system calls.
#pragma once

#include <fcntl.h>

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>

#include "io/context.h"
#include "local/system.h"

namespace cleave::io {

// A try at reading one file from its start into a slot that may be too small.
struct FileRead {
  const std::string* path = nullptr;
  std::span<char> slot;
  // An open folder that the first `folder_bytes` of the path name. It saves the kernel part of its walk.
  int folder = AT_FDCWD;
  size_t folder_bytes = 0;

  size_t size_bytes = 0;  // how much of the slot was filled
  bool whole = false;     // a further read found nothing: a short read alone proves no end
};

// Reads with plain system calls. Safe on several threads at once.
class FileReader {
 public:
  static constexpr size_t most_loads = 256;

  explicit FileReader(Context& context) : context_(context) {}
  virtual ~FileReader() = default;

  Context& context() const { return context_; }

  // One read, which may be short. Returns -1 with errno set if it fails.
  virtual ssize_t read(int descriptor, const std::string& path, uint64_t offset, std::span<char> into);

  // Opens, reads and closes up to `most_loads` files. One that fails is just not whole.
  virtual void load(std::span<FileRead> files);

 private:
  Context& context_;
};

// The back end that the settings ask for.
std::shared_ptr<FileReader> open_reader(Context& context);

// Opens for reading. Empty, with errno set, if it fails.
Descriptor try_open_input(const Context& context, const std::string& path, int flags);

}  // namespace cleave::io
