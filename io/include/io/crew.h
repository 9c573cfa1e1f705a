// Threads for work that mostly waits, so that the job's workers do not.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace cleave::io {

// Starts a thread only when work finds none idle. Callers bound the queue by the futures they hold.
// Destruction drops the work that has not begun and waits for the rest.
class Crew {
 public:
  // With no threads, work runs inside submit().
  explicit Crew(unsigned most_threads) : most_threads_(most_threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  template <class Work>
  auto submit(Work work) {
    auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto result = task->get_future();
    enqueue([task] { (*task)(); });
    return result;
  }

  // Runs work(0) to work(count - 1), on this thread and up to `width` - 1 of the crew's. After a failure it
  // starts no more, and throws that of the lowest number.
  void for_each(size_t count, size_t width, const std::function<void(size_t)>& work);

 private:
  void enqueue(std::function<void()> work);
  void serve();

  const unsigned most_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

}  // namespace cleave::io
