#include "io/crew.h"

#include <algorithm>
#include <atomic>
#include <exception>

namespace cleave::io {

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::for_each(size_t count, size_t width, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  size_t failed_at = SIZE_MAX;
  const auto stop = [&](size_t at) {
    next = count;
    const std::lock_guard lock(mutex);
    if (at < failed_at) failure = std::current_exception();
    failed_at = std::min(failed_at, at);
  };
  const auto work_on = [&] {
    for (size_t at = next++; at < count; at = next++) {
      try {
        work(at);
      } catch (...) {
        stop(at);
      }
    }
  };

  std::vector<std::future<void>> others;
  others.reserve(std::min(count, width));
  try {
    while (others.size() + 1 < std::min(count, width)) others.push_back(submit(work_on));
  } catch (const std::exception&) {
    // Past the limit on threads or memory, those that there are do the work.
  }
  work_on();
  for (const std::future<void>& other : others) other.wait();
  if (failure) std::rethrow_exception(failure);
}

void Crew::enqueue(std::function<void()> work) {
  if (most_threads_ == 0) return work();
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= idle_ && threads_.size() < most_threads_) threads_.emplace_back([this] { serve(); });
  queue_.push_back(std::move(work));
  wake_.notify_one();
}

void Crew::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait(lock, [this] { return closing_ || !queue_.empty(); });
    --idle_;
    if (closing_) return;
    std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
  }
}

}  // namespace cleave::io
