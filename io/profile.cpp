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

}  // namespace

Profile::Profile() : process_start_ns_(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID)) {}

void Profile::add(StepName step, int64_t cpu_ns) {
  const std::lock_guard lock(mutex_);
  cpu_ns_[{step.text, step.ordered}] += cpu_ns;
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
  // Makes the step's entry now, since end() must not allocate.
  profile_->add(step_, 0);
  outer_ = std::exchange(innermost, this);
  start_ns_ = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void Timed::end() noexcept {
  const int64_t spent_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns_;
  profile_->add(step_, spent_ns - inner_ns_);
  if (outer_ != nullptr) outer_->inner_ns_ += spent_ns;
  innermost = outer_;
}

}  // namespace cleave::io
