#include "loop/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

namespace cleave::engine {
namespace {

using BlockId = std::pair<size_t, uint64_t>;  // a task, and a block within it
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
  Scheduler(io::Context& context, const Schedule& schedule)
      : schedule_(schedule),
        profile_(context.profile()),
        threads_(context.settings().threads),
        helpers_(context.cpu_pool(), "other", threads_ - 1) {}

  void run() {
    const std::stop_callback on_abandoned(schedule_.abandoned, [this] {
      Lock lock(mutex_);
      abandon_from(0, lock);
    });
    Lock lock(mutex_);
    for (work(lock); !has_finished(); work(lock)) {
      caller_is_idle_ = true;
      wake_caller_.wait(lock, [this] { return !caller_is_idle_ || has_finished(); });
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool has_finished() const { return given_up_ ? busy_helpers_ == 0 : tasks_.empty() && !can_open(); }

  // A helper goes back to the pool when it finds nothing to do, so that other work can have its thread.
  void help() {
    Lock lock(mutex_);
    ++busy_helpers_;
    work(lock);
    --busy_helpers_;
    --requested_helpers_;
    if (has_finished()) wake_caller_.notify_one();
  }

  void work(Lock& lock) {
    const io::Timed timed(profile_, {"schedule", in_order});
    try {
      while (!given_up_ && take_turn(lock)) {
      }
    } catch (...) {
      // Memory has run out in the bookkeeping itself, which can no longer be trusted to end.
      if (!lock.owns_lock()) lock.lock();
      given_up_ = true;
      failed_at_ = {0, 0};
      error_ = std::current_exception();
      for (OpenTask& task : tasks_) task.abandon.request_stop();
    }
  }

  bool take_turn(Lock& lock) {
    if (!ready_.empty()) {
      advance(lock, std::move(ready_.extract(ready_.begin()).mapped()));
    } else if (OpenTask* ended = find_task(has_ended)) {
      close(lock, *ended);
    } else if (OpenTask* open = has_room() ? task_to_claim_from() : nullptr) {
      claim(lock, *open);
    } else if (can_open()) {
      open_task(lock);
    } else {
      return false;
    }
    return true;
  }

  static bool has_ended(const OpenTask& task) {
    return !task.claiming && task.exhausted && task.in_flight == 0;
  }
  static bool has_more(const OpenTask& task) { return !task.claiming && !task.exhausted; }

  OpenTask* find_task(bool (*wanted)(const OpenTask&)) {
    const auto found = std::ranges::find_if(tasks_, wanted);
    return found == tasks_.end() ? nullptr : &*found;
  }

  // The earliest task gets a few blocks, and further workers spread over tasks. Many blocks of one task would
  // only queue for the same file.
  OpenTask* task_to_claim_from() {
    constexpr size_t enough_blocks = 4;
    OpenTask* least_busy = nullptr;
    for (OpenTask& task : tasks_) {
      if (!has_more(task)) continue;
      if (task.in_flight < enough_blocks) return &task;
      if (least_busy == nullptr || task.in_flight < least_busy->in_flight) least_busy = &task;
    }
    return can_open() ? nullptr : least_busy;
  }

  bool has_room() const { return in_flight_ < schedule_.most_blocks; }
  bool can_open() const {
    return !error_ && next_task_ < schedule_.tasks && has_room() && tasks_.size() < schedule_.most_open_tasks;
  }

  // Waking a thread is a system call, so it waits until the lock is released.
  void unlock_and_wake(Lock& lock, bool wants_help) {
    const bool wakes_caller = wants_help && std::exchange(caller_is_idle_, false);
    const bool calls_helper = wants_help && !wakes_caller && requested_helpers_ + 1 < threads_;
    requested_helpers_ += calls_helper ? 1 : 0;
    lock.unlock();
    if (!wakes_caller && !calls_helper) return;
    const io::Timed timed(profile_, {"wake threads"});
    try {
      if (wakes_caller) wake_caller_.notify_one();
      if (calls_helper) helpers_.submit([this] { help(); });
    } catch (const std::system_error&) {
      // Past the limit on threads, those that there are do the work.
    }
  }

  // Runs `action` without the lock. Returns whether it succeeded.
  template <class Action>
  bool attempt(Lock& lock, BlockId id, bool wants_help, Action action) {
    std::exception_ptr error;
    unlock_and_wake(lock, wants_help);
    try {
      action();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error && id < failed_at_) fail(lock, id, error);
    return !error;
  }

  // Earlier blocks go on, since one of them may hold an earlier error.
  void fail(Lock& lock, BlockId id, const std::exception_ptr& error) {
    failed_at_ = id;
    error_ = error;
    for (OpenTask& task : tasks_) task.exhausted = task.exhausted || task.index >= id.first;
    while (!parked_.empty() && parked_.rbegin()->first > id) {
      ready_.insert(parked_.extract(std::prev(parked_.end())));
    }
    abandon_from(id.first, lock);
  }

  // The tokens' callbacks run outside the lock.
  void abandon_from(size_t first_task, Lock& lock) {
    std::vector<std::stop_source> sources;
    for (const OpenTask& task : tasks_) {
      if (task.index >= first_task) sources.push_back(task.abandon);
    }
    lock.unlock();
    for (std::stop_source& source : sources) source.request_stop();
    lock.lock();
  }

  void open_task(Lock& lock) {
    OpenTask& task = tasks_.emplace_back(OpenTask{next_task_++});
    if (schedule_.abandoned.stop_requested()) task.abandon.request_stop();
    attempt(lock, {task.index, 0}, can_open(), [&] {
      const io::Timed timed(profile_, {"start task", schedule_.tasks == 1});
      task.flow = schedule_.start(task.index, task.abandon.get_token());
    });
    task.turns.resize(task.flow.steps.size());
    task.exhausted = task.exhausted || !task.flow.claim;
    task.claiming = false;
  }

  void claim(Lock& lock, OpenTask& task) {
    const BlockId id(task.index, task.claimed++);
    task.claiming = true;
    ++task.in_flight;
    ++in_flight_;
    std::unique_ptr<Work> work;
    bool claimed = false;
    attempt(lock, id, false, [&] {
      const io::Timed timed(profile_, {"claim", in_order});
      work = std::make_unique<Work>(Work{&task, id.second});
      claimed = task.flow.claim(work->block);
    });
    task.claiming = false;
    task.exhausted = task.exhausted || !claimed || work->block.final;
    if (!claimed) return retire(lock, task, std::move(work), false);
    advance(lock, std::move(work), has_room() && (!task.exhausted || can_open()));
  }

  // Takes the lock only around ordered steps.
  void advance(Lock& lock, std::unique_ptr<Work> work, bool wants_help = false) {
    OpenTask& task = *work->task;
    const std::vector<Step>& steps = task.flow.steps;
    const BlockId id(task.index, work->number);
    const auto run_steps = [&] {
      do {
        const Step& step = steps[work->step++];
        const io::Timed timed(profile_, step.name);
        step.run(work->block);
        if (step.name.ordered) return;
      } while (work->step < steps.size() && !steps[work->step].name.ordered);
    };
    while (work->step < steps.size() && id < failed_at_) {
      const size_t step = work->step;
      if (steps[step].name.ordered && task.turns[step] != work->number) {
        parked_.emplace(id, std::move(work));
        return;
      }
      if (!attempt(lock, id, std::exchange(wants_help, false), run_steps) || !steps[step].name.ordered)
        continue;
      const auto next = parked_.find({task.index, ++task.turns[step]});
      wants_help = next != parked_.end() && next->second->step == step;
      if (wants_help) ready_.insert(parked_.extract(next));
    }
    retire(lock, task, std::move(work), wants_help);
  }

  void retire(Lock& lock, OpenTask& task, std::unique_ptr<Work> work, bool wants_help) {
    unlock_and_wake(lock, wants_help);
    {
      const io::Timed timed(profile_, {"free buffers"});
      work.reset();
    }
    lock.lock();
    --task.in_flight;
    --in_flight_;
  }

  void close(Lock& lock, OpenTask& task) {
    task.claiming = true;
    const BlockId end(task.index, UINT64_MAX);
    const bool is_whole = end < failed_at_;
    attempt(lock, end, false, [&] {
      const io::Timed timed(profile_, {"finish task", schedule_.tasks == 1});
      const Flow flow = std::move(task.flow);
      if (is_whole) flow.finish();
    });
    tasks_.remove_if([&](const OpenTask& other) { return &other == &task; });
  }

  const Schedule& schedule_;
  io::Profile* const profile_;
  const unsigned threads_;

  std::mutex mutex_;
  std::condition_variable wake_caller_;
  bool caller_is_idle_ = false;
  size_t requested_helpers_ = 0;  // including those that have yet to begin
  size_t busy_helpers_ = 0;

  std::list<OpenTask> tasks_;
  size_t next_task_ = 0;
  size_t in_flight_ = 0;
  std::map<BlockId, std::unique_ptr<Work>> parked_;
  std::map<BlockId, std::unique_ptr<Work>> ready_;

  BlockId failed_at_{SIZE_MAX, UINT64_MAX};
  std::exception_ptr error_;
  bool given_up_ = false;
  io::WorkGroup helpers_;  // last, so that they have left before the rest goes
};

}  // namespace

void run_schedule(io::Context& context, const Schedule& schedule) { Scheduler(context, schedule).run(); }

}  // namespace cleave::engine
