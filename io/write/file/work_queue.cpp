#include "write/file/work_queue.h"
#include "io/waiting.h"

#include <utility>

namespace cleave::io {

void StopSignal::raise(std::exception_ptr failure) {
  std::call_once(first_, [&] { failure_ = std::move(failure); });
  raised_ = true;
}

void StopSignal::check() const {
  if (raised_) std::rethrow_exception(failure_);
  context_.check_cancelled();
}

void WorkQueue::submit(std::function<void()> work) {
  const std::unique_lock lock = wait_for_fewer_than(most_unfinished_);
  work_.submit([this, step = std::move(work)]() mutable {
    try {
      stop_.check();
      step();
    } catch (...) {
      stop_.raise(std::current_exception());
    }
    step = nullptr;  // what it holds is free before its room is
    const std::lock_guard ending(mutex_);
    --unfinished_;
    finished_.notify_all();
  });
  ++unfinished_;
}

void WorkQueue::wait_until_idle() { wait_for_fewer_than(1); }

std::unique_lock<std::mutex> WorkQueue::wait_for_fewer_than(size_t count) {
  std::unique_lock lock(mutex_);
  while (true) {
    stop_.check();
    if (unfinished_ < count) return lock;
    finished_.wait_for(lock, check_interval);
  }
}

}  // namespace cleave::io
