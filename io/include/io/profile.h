// Where a job's CPU time goes, for --profile.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace cleave::io {

struct StepName {
  std::string_view text;  // a literal
  bool ordered = false;   // it runs on one thread at a time, so more cores do not speed it up
};

class Profile {
 public:
  struct Total {
    StepName step;
    double cpu_seconds = 0;
  };

  Profile();

  // The busiest first. What no step has claimed comes as "other", so they add up to the CPU time that the
  // process has used since the profile began.
  std::vector<Total> totals() const;

 private:
  friend class Timed;
  std::atomic<int64_t>& counter_for(StepName step);

  const int64_t process_start_ns_;
  const int64_t clock_cost_ns_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string_view, bool>, std::atomic<int64_t>> cpu_ns_;
};

// Charges this thread's CPU time to a step for as long as it lives, less that of any Timed inside it.
// Without a profile it does nothing.
class Timed {
 public:
  Timed(Profile* profile, StepName step) : profile_(profile), step_(step) {
    if (profile_ != nullptr) begin();
  }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (profile_ != nullptr) end();
  }

 private:
  void begin();
  void end() noexcept;

  Profile* const profile_;
  const StepName step_;
  std::atomic<int64_t>* counter_ = nullptr;
  Timed* outer_ = nullptr;
  int64_t start_ns_ = 0;
  int64_t inner_ns_ = 0;
};

}  // namespace cleave::io
