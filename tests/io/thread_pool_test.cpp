#include "io/thread_pool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <ctime>
#include <latch>
#include <stdexcept>

namespace cleave::io {
namespace {

TEST(WorkGroup, RunsNoMoreAtOnceThanItsWidth) {
  ThreadPool pool(16, nullptr);
  std::atomic<int> running = 0;
  std::vector<std::future<int>> results;
  WorkGroup group(pool, "work", 3);
  results.reserve(100);
  for (int item = 0; item < 100; ++item) {
    results.push_back(group.submit([&] {
      const int now = ++running;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      --running;
      return now;
    }));
  }
  for (std::future<int>& result : results) EXPECT_LE(result.get(), 3);
}

TEST(WorkGroup, DropsWorkThatAFullPoolHasNotBegun) {
  ThreadPool pool(1, nullptr);
  std::latch released(1);
  WorkGroup blocker(pool, "block", 1);
  blocker.submit([&] { released.wait(); });
  std::future<void> dropped = WorkGroup(pool, "late", 1).submit([] {});
  size_t sum = 0;
  pool.for_each("add", 5, 4, [&](size_t item) { sum += item; });
  released.count_down();
  EXPECT_THROW(dropped.get(), std::future_error);
  EXPECT_EQ(sum, 10);
}

TEST(ThreadPool, ForEachThrowsTheFailureOfTheLowestNumber) {
  ThreadPool pool(8, nullptr);
  const auto fail_from_seven = [](size_t item) {
    if (item >= 7) throw std::runtime_error(std::to_string(item));
  };
  EXPECT_THAT([&] { pool.for_each("fail", 100, 8, fail_from_seven); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("7")));
}

void spend_cpu_ms(int ms) {
  const auto now_ms = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
  };
  for (const double end = now_ms() + ms; now_ms() < end;) {
  }
}

TEST(Profile, ChargesEachStepItsOwnCpuTime) {
  Profile profile;
  {
    const Timed outer(&profile, {"outer", true});
    spend_cpu_ms(20);
    const Timed inner(&profile, {"inner"});
    spend_cpu_ms(60);
  }
  const std::vector<Profile::Total> totals = profile.totals();
  ASSERT_EQ(totals.size(), 3);
  EXPECT_EQ(totals[0].step.text, "inner");
  EXPECT_GE(totals[0].cpu_seconds, 0.059);
  EXPECT_TRUE(totals[1].step.ordered);
  EXPECT_GE(totals[1].cpu_seconds, 0.019);
  EXPECT_EQ(totals[2].step.text, "other");
}

}  // namespace
}  // namespace cleave::io
