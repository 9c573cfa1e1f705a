#include "io/profile.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace cleave::io {
namespace {

thread_local Timed* innermost = nullptr;

int64_t read_clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

double seconds_of(int64_t ns) { return static_cast<double>(ns) / 1e9; }

// Reading a CPU clock is a system call, which costs more than some steps do.
int64_t measure_clock_cost_ns() {
  int64_t least_ns = INT64_MAX;
  for (int tries = 0; tries < 16; ++tries) {
    const int64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    least_ns = std::min(least_ns, read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
  }
  return least_ns;
}

}  // namespace

Profile::Profile()
    : process_start_ns_(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID)), clock_cost_ns_(measure_clock_cost_ns()) {}

std::atomic<int64_t>& Profile::counter_for(StepName step) {
  const std::lock_guard lock(mutex_);
  return cpu_ns_[{step.text, step.ordered}];
}

std::vector<Profile::Total> Profile::totals() const {
  const std::lock_guard lock(mutex_);
  int64_t other_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - process_start_ns_;
  std::vector<Total> totals;
  for (const auto& [step, cpu_ns] : cpu_ns_) {
    if (step.first == "other") continue;
    totals.push_back({{step.first, step.second}, seconds_of(cpu_ns)});
    other_ns -= cpu_ns;
  }
  totals.push_back({{"other"}, seconds_of(std::max<int64_t>(other_ns, 0))});
  std::ranges::sort(totals, std::greater(), &Total::cpu_seconds);
  return totals;
}

void Timed::begin() {
  start_ns_ = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  counter_ = &profile_->counter_for(step_);
  outer_ = std::exchange(innermost, this);
}

// The cost of the two clock readings is left to "other".
void Timed::end() noexcept {
  const int64_t spent_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns_;
  *counter_ += std::max<int64_t>(0, spent_ns - inner_ns_ - profile_->clock_cost_ns_);
  if (outer_ != nullptr) outer_->inner_ns_ += spent_ns + profile_->clock_cost_ns_;
  innermost = outer_;
}

}  // namespace cleave::io
