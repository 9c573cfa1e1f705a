// A number of bytes that all the sources, or all the sinks, of a job share.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

#include "io/context.h"
#include "io/waiting.h"

namespace cleave::io::store {

class Budget {
  struct Return {
    size_t size_bytes;
    void operator()(Budget* budget) const {
      const std::lock_guard lock(budget->mutex_);
      budget->taken_bytes_ -= size_bytes;
      budget->returned_.notify_all();
    }
  };

 public:
  using Reservation = std::unique_ptr<Budget, Return>;

  explicit Budget(size_t total_bytes) : total_bytes_(total_bytes) {}

  size_t total_bytes() const { return total_bytes_; }

  // Null where that much is not free.
  Reservation try_take(size_t size_bytes) {
    const std::lock_guard lock(mutex_);
    return fits(size_bytes) ? grant(size_bytes) : Reservation();
  }

  Reservation wait_for(const Context& context, size_t size_bytes) {
    std::unique_lock lock(mutex_);
    while (!returned_.wait_for(lock, check_interval, [&] { return fits(size_bytes); }))
      context.check_cancelled();
    return grant(size_bytes);
  }

 private:
  bool fits(size_t size_bytes) const {
    return taken_bytes_ == 0 || taken_bytes_ + size_bytes <= total_bytes_;
  }
  Reservation grant(size_t size_bytes) {
    taken_bytes_ += size_bytes;
    return {this, {size_bytes}};
  }

  const size_t total_bytes_;
  std::mutex mutex_;
  std::condition_variable returned_;
  size_t taken_bytes_ = 0;
};

}  // namespace cleave::io::store
