// System calls on files. Each one passes the fault seam, and is repeated after EINTR.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

#include "cleave/error.hpp"
#include "io/context.h"

namespace cleave::io {

// Makes the call as `make(size_bytes)`. Returns its result, or -1 with errno set.
template <class Make>
ssize_t attempt(const Context& context, const Call& call, Make make) {
  Faults* faults = context.settings().faults;
  while (true) {
    const Verdict verdict = faults != nullptr ? faults->before(call) : Verdict{};
    errno = verdict.error;
    const ssize_t result = verdict.error != 0 ? -1 : make(std::min(call.size_bytes, verdict.most_bytes));
    if (result >= 0 || errno != EINTR) return result;
  }
}

// "cannot read: Permission denied", with advice for the errors that have any.
Error system_error(const Call& call, int error);

inline bool is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

// As attempt(), but a failure throws.
template <class Make>
size_t require(const Context& context, const Call& call, Make make) {
  const ssize_t result = attempt(context, call, make);
  if (result < 0) throw system_error(call, errno);
  return static_cast<size_t>(result);
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  // For a file that was written: NFS reports a failed write only here.
  void close(const Context& context, std::string_view path);

 private:
  int number_ = -1;
};

// Adds O_CLOEXEC. A new file gets mode 0666, less the umask. Empty, with errno set, if it fails.
Descriptor try_open(const Context& context, const std::string& path, int flags);

// As try_open(), but a failure throws.
Descriptor open_file(const Context& context, const std::string& path, int flags);

// Opens a device or a FIFO for nonblocking writes. For a FIFO, that waits until it has a reader.
Descriptor open_special_file(const Context& context, const std::string& path, bool is_fifo, Op reported_as);

struct PipeEnds {
  Descriptor reading;
  Descriptor writing;
};

// Both are empty, with errno set, if it fails.
PipeEnds try_open_pipe(const Context& context, const Call& call);

// A larger pipe wakes both ends less often. What is no pipe refuses, harmlessly.
void widen_pipe(int descriptor);

}  // namespace cleave::io
