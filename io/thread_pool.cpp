#include "io/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <exception>

namespace cleave::io {

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::for_each(std::string_view step, size_t count, size_t width,
                          const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  size_t failed_at = SIZE_MAX;
  const auto work_on = [&] {
    for (size_t at = next++; at < count; at = next++) {
      try {
        work(at);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (at < failed_at) failure = std::current_exception();
        failed_at = std::min(failed_at, at);
      }
    }
  };
  if (std::min(count, width) > 1) {
    WorkGroup others(*this, step, width - 1);
    try {
      for (size_t started = 1; started < std::min(count, width); ++started) others.submit(work_on);
    } catch (const std::exception&) {
      // Past the limit on threads or memory, those that there are do the work.
    }
    const Timed timed(profile_, {step});
    work_on();
  } else {
    work_on();
  }
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::enqueue(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= idle_ && threads_.size() < most_threads_) threads_.emplace_back([this] { serve(); });
  queue_.push_back(std::move(work));
  wake_.notify_one();
}

void ThreadPool::serve() {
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

struct WorkGroup::Queue {
  // What a thread of the pool does for the group.
  void drain() {
    std::unique_lock lock(mutex);
    while (!waiting.empty()) {
      std::function<void()> work = std::move(waiting.front());
      waiting.pop_front();
      ++running;
      lock.unlock();
      work();
      work = nullptr;
      lock.lock();
      if (--running == 0) idle.notify_all();
    }
    --threads;
  }

  std::mutex mutex;
  std::condition_variable idle;
  std::deque<std::function<void()>> waiting;
  std::deque<std::function<void()>> dropped;  // destroyed outside the lock
  size_t threads = 0;                         // that have been asked for and have not left
  size_t running = 0;
};

WorkGroup::WorkGroup(ThreadPool& pool, std::string_view step, size_t width)
    : pool_(pool), step_(step), width_(width), queue_(std::make_shared<Queue>()) {}

WorkGroup::~WorkGroup() {
  std::unique_lock lock(queue_->mutex);
  queue_->waiting.swap(queue_->dropped);
  queue_->idle.wait(lock, [this] { return queue_->running == 0; });
  lock.unlock();
  queue_->dropped.clear();
}

void WorkGroup::enqueue(std::function<void()> work) {
  if (width_ == 0) return work();
  const std::lock_guard lock(queue_->mutex);
  if (queue_->threads < width_ && queue_->threads <= queue_->running + queue_->waiting.size()) {
    pool_.enqueue([queue = queue_] { queue->drain(); });
    ++queue_->threads;
  }
  queue_->waiting.push_back(std::move(work));
}

}  // namespace cleave::io
