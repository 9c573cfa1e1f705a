// Rings and codec states, which are reused, because setting one up costs more than a small input does.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cleave::io {

// Holds as many as were ever in use at once. A state that has failed is simply not given back.
template <class State>
class Pool {
 public:
  // Null where none is idle.
  std::unique_ptr<State> take_idle() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<State> state = std::move(idle_.back());
    idle_.pop_back();
    return state;
  }

  // An idle state, or a new one made from `arguments`.
  template <class... Arguments>
  std::unique_ptr<State> take(Arguments... arguments) {
    if (std::unique_ptr<State> state = take_idle()) return state;
    return std::make_unique<State>(arguments...);
  }

  void give_back(std::unique_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(state));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<State>> idle_;
};

}  // namespace cleave::io
