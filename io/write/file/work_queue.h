// Work that goes on behind the job's workers.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "io/context.h"
#include "io/thread_pool.h"

namespace cleave::io {

// Why background work should stop: its first failure, or the job's cancellation.
class StopSignal {
 public:
  explicit StopSignal(const Context& context) : context_(context) {}

  void raise(std::exception_ptr failure);
  // Throws the reason, if there is one.
  void check() const;

 private:
  const Context& context_;
  std::once_flag first_;
  std::exception_ptr failure_;
  std::atomic<bool> raised_ = false;
};

// A bounded queue on a pool. Work that throws raises the signal, and then no more begins.
class WorkQueue {
 public:
  WorkQueue(ThreadPool& pool, std::string_view step, StopSignal& stop, size_t width, size_t most_unfinished)
      : stop_(stop), most_unfinished_(most_unfinished), work_(pool, step, width) {}

  // Waits for room.
  void submit(std::function<void()> work);
  void wait_until_idle();

 private:
  std::unique_lock<std::mutex> wait_for_fewer_than(size_t count);

  StopSignal& stop_;
  const size_t most_unfinished_;
  std::mutex mutex_;
  std::condition_variable finished_;
  size_t unfinished_ = 0;
  WorkGroup work_;
};

}  // namespace cleave::io
