// An io_uring instance, used by one thread at a time.
#pragma once

#include <liburing.h>

#include <memory>
#include <span>

#include "io/context.h"

namespace cleave::io {

class Ring {
 public:
  // Direct descriptors take no place in the process's table, but may not outnumber ulimit -n.
  static constexpr unsigned direct_descriptors = 256;
  static constexpr unsigned most_operations = 3 * direct_descriptors;

  // What to do when nothing at all has completed for half a second.
  enum class Stall { wait, cancel };

  // Null, with errno set, where the kernel or a limit refuses, or the process has its share of rings.
  static std::unique_ptr<Ring> open(unsigned operations = most_operations);

  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // The next operation, for an io_uring_prep_ function to fill in.
  io_uring_sqe* add();
  unsigned added() const { return pending_; }

  // Runs all that was added. `results` gets a count or a negated errno for each, in the order they were
  // added. If this throws, the kernel has let go of every buffer, and the ring must not be used again.
  void run(const Context& context, std::span<int> results, Stall stall = Stall::wait);

 private:
  Ring() = default;
  bool has_all_we_use();
  void collect(std::span<int> results);
  void cancel_and_wait(std::span<int> results);

  io_uring ring_{};
  bool ready_ = false;
  unsigned pending_ = 0;
};

}  // namespace cleave::io
