#include "loop/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace cleave::engine {
namespace {

// Each open task holds descriptors, a decoder and buffers.
constexpr size_t most_open_tasks = 16;

using Place = std::pair<size_t, uint64_t>;  // a task, and a block within it
using Lock = std::unique_lock<std::mutex>;

struct OpenTask;

struct Work {
  OpenTask* task;
  uint64_t number;
  size_t step = 0;
  Block block;
};

struct OpenTask {
  size_t index;
  Flow flow;
  bool claiming = true;  // or starting, or finishing
  bool exhausted = false;
  uint64_t claimed = 0;
  size_t in_flight = 0;
  std::vector<uint64_t> turns;  // for each step, the block that may enter it
  std::stop_source abandon;
};

// A worker keeps its block from step to step, while it is in cache. If it is not yet that block's turn, the
// worker parks it and finds other work; whoever ends the turn before makes it ready again.
class Scheduler {
 public:
  explicit Scheduler(const Schedule& schedule) : schedule_(schedule), most_in_flight_(2 * schedule.threads) {}

  void run() {
    const std::stop_callback on_abandoned(schedule_.abandoned, [this] {
      const Lock lock(mutex_);
      abandon_from(0);
    });
    work();
    for (std::thread& helper : helpers_) helper.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void work() {
    Lock lock(mutex_);
    try {
      take_turns(lock);
    } catch (...) {
      give_up();
    }
  }

  // Memory has run out in the bookkeeping itself, which can no longer be trusted to end.
  void give_up() {
    given_up_ = true;
    failed_at_ = {0, 0};
    error_ = std::current_exception();
    abandon_from(0);
    wake_.notify_all();
  }

  void abandon_from(size_t first_task) {
    for (OpenTask& task : tasks_) {
      if (task.index >= first_task) task.abandon.request_stop();
    }
  }

  void take_turns(Lock& lock) {
    while (!given_up_) {
      if (!ready_.empty()) {
        advance(lock, std::move(ready_.extract(ready_.begin()).mapped()));
      } else if (OpenTask* ended = find_task(has_ended)) {
        close(lock, *ended);
      } else if (OpenTask* open = in_flight_ < most_in_flight_ ? find_task(has_more) : nullptr) {
        claim(lock, *open);
      } else if (can_open()) {
        open_task(lock);
      } else if (tasks_.empty()) {
        return wake_.notify_all();
      } else {
        ++idle_;
        wake_.wait(lock);
        --idle_;
      }
    }
  }

  static bool has_ended(const OpenTask& task) {
    return !task.claiming && task.exhausted && task.in_flight == 0;
  }
  static bool has_more(const OpenTask& task) { return !task.claiming && !task.exhausted; }

  OpenTask* find_task(bool (*wanted)(const OpenTask&)) {
    const auto found = std::ranges::find_if(tasks_, wanted);
    return found == tasks_.end() ? nullptr : &*found;
  }

  bool can_open() const {
    return !error_ && next_task_ < schedule_.tasks && in_flight_ < most_in_flight_ &&
           tasks_.size() < std::min<size_t>(schedule_.threads, most_open_tasks);
  }

  void call_for_help() {
    if (idle_ > 0) return wake_.notify_one();
    if (given_up_ || helpers_.size() + 1 >= schedule_.threads) return;
    try {
      helpers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // Past the limit on threads, those that there are do the work.
    }
  }

  // Runs `action` without the lock. Returns whether it succeeded.
  template <class Action>
  bool attempt(Lock& lock, Place place, Action action) {
    std::exception_ptr error;
    lock.unlock();
    try {
      action();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error && place < failed_at_) fail(place, error);
    return !error;
  }

  // Earlier blocks go on, since one of them may hold an earlier error.
  void fail(Place place, const std::exception_ptr& error) {
    failed_at_ = place;
    error_ = error;
    for (OpenTask& task : tasks_) task.exhausted = task.exhausted || task.index >= place.first;
    while (!parked_.empty() && parked_.rbegin()->first > place) {
      ready_.insert(parked_.extract(std::prev(parked_.end())));
    }
    abandon_from(place.first);
  }

  void open_task(Lock& lock) {
    OpenTask& task = tasks_.emplace_back(OpenTask{next_task_++});
    if (schedule_.abandoned.stop_requested()) task.abandon.request_stop();
    if (can_open()) call_for_help();
    attempt(lock, {task.index, 0},
            [&] { task.flow = schedule_.start(task.index, task.abandon.get_token()); });
    task.turns.resize(task.flow.steps.size());
    task.exhausted = task.exhausted || !task.flow.claim;
    task.claiming = false;
  }

  void claim(Lock& lock, OpenTask& task) {
    auto work = std::make_unique<Work>(Work{&task, task.claimed++});
    task.claiming = true;
    ++task.in_flight;
    ++in_flight_;
    bool claimed = false;
    attempt(lock, {task.index, work->number}, [&] { claimed = task.flow.claim(work->block); });
    task.claiming = false;
    task.exhausted = task.exhausted || !claimed || work->block.final;
    if (!claimed) return retire(lock, std::move(work));
    if (in_flight_ < most_in_flight_ && (!task.exhausted || can_open())) call_for_help();
    advance(lock, std::move(work));
  }

  void advance(Lock& lock, std::unique_ptr<Work> work) {
    OpenTask& task = *work->task;
    const Place place(task.index, work->number);
    for (; work->step < task.flow.steps.size() && place < failed_at_; ++work->step) {
      const Step& step = task.flow.steps[work->step];
      if (step.order == Step::in_order && task.turns[work->step] != work->number) {
        parked_.emplace(place, std::move(work));
        return;
      }
      if (attempt(lock, place, [&] { step.run(work->block); }) && step.order == Step::in_order) {
        const auto next = parked_.find({task.index, ++task.turns[work->step]});
        if (next == parked_.end() || next->second->step != work->step) continue;
        ready_.insert(parked_.extract(next));
        call_for_help();
      }
    }
    retire(lock, std::move(work));
  }

  void retire(Lock& lock, std::unique_ptr<Work> work) {
    OpenTask& task = *work->task;
    lock.unlock();
    work.reset();
    lock.lock();
    --task.in_flight;
    --in_flight_;
  }

  void close(Lock& lock, OpenTask& task) {
    task.claiming = true;
    const Place end(task.index, UINT64_MAX);
    const bool is_whole = end < failed_at_;
    attempt(lock, end, [&] {
      const Flow flow = std::move(task.flow);
      if (is_whole) flow.finish();
    });
    tasks_.remove_if([&](const OpenTask& other) { return &other == &task; });
  }

  const Schedule& schedule_;
  const size_t most_in_flight_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> helpers_;
  size_t idle_ = 0;

  std::list<OpenTask> tasks_;
  size_t next_task_ = 0;
  size_t in_flight_ = 0;
  std::map<Place, std::unique_ptr<Work>> parked_;
  std::map<Place, std::unique_ptr<Work>> ready_;

  Place failed_at_{SIZE_MAX, UINT64_MAX};
  std::exception_ptr error_;
  bool given_up_ = false;
};

}  // namespace

void run_schedule(const Schedule& schedule) { Scheduler(schedule).run(); }

}  // namespace cleave::engine
