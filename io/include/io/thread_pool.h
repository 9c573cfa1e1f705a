// A job has two pools: one for work that keeps a core busy, and one for work that mostly waits.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "io/profile.h"

namespace cleave::io {

// Starts a thread only when work finds none idle. Work comes to it through a WorkGroup or for_each.
class ThreadPool {
 public:
  ThreadPool(size_t most_threads, Profile* profile) : most_threads_(most_threads), profile_(profile) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Runs work(0) to work(count - 1), up to `width` at once, on this thread too. After a failure it starts no
  // more, and throws that of the lowest number. `step` names the work in a profile.
  void for_each(std::string_view step, size_t count, size_t width, const std::function<void(size_t)>& work);

  // The same, for items that are too small to hand out one by one.
  template <class Work>
  void for_each_run(std::string_view step, size_t count, size_t run_length, size_t width, const Work& work) {
    for_each(step, (count + run_length - 1) / run_length, width,
             [&](size_t run) { work(run * run_length, std::min(run_length, count - run * run_length)); });
  }

 private:
  friend class WorkGroup;
  void enqueue(std::function<void()> work);
  void serve();

  const size_t most_threads_;
  Profile* const profile_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

// One owner's work on a pool, of which at most `width` items run at once. The owner bounds the queue by the
// futures that it holds. Destruction drops the work that has not begun and waits for the rest.
class WorkGroup {
 public:
  // With a width of 0, work runs inside submit(). `step` names the work in a profile.
  WorkGroup(ThreadPool& pool, std::string_view step, size_t width);
  WorkGroup(const WorkGroup&) = delete;
  WorkGroup& operator=(const WorkGroup&) = delete;
  ~WorkGroup();

  template <class Work>
  auto submit(Work work) {
    auto task = std::make_shared<std::packaged_task<decltype(work())()>>(
        [profile = pool_.profile_, step = step_, work = std::move(work)]() mutable {
          const Timed timed(profile, {step});
          return work();
        });
    auto result = task->get_future();
    enqueue([task] { (*task)(); });
    return result;
  }

 private:
  struct Queue;
  void enqueue(std::function<void()> work);

  ThreadPool& pool_;
  const std::string_view step_;
  const size_t width_;
  // Shared with the pool, whose threads may come to it after the group is gone.
  const std::shared_ptr<Queue> queue_;
};

}  // namespace cleave::io
