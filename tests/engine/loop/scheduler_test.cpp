// Drives the scheduler with steps of the test's own.
#include "loop/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <numeric>
#include <random>
#include <thread>

namespace cleave::engine {
namespace {

// A block carries its number within its task in `size_bytes`.
Flow flow_of(
    size_t blocks, std::vector<Step> steps, std::function<void()> finish = [] {}) {
  const auto claim = [blocks, next = size_t{0}](Block& block) mutable {
    return (block.size_bytes = next++) < blocks;
  };
  return {claim, std::move(steps), std::move(finish)};
}

void dawdle(size_t seed) {
  std::this_thread::sleep_for(std::chrono::microseconds(std::mt19937(seed)() % 300));
}

// The cause of its error, or "done".
std::string outcome_of(unsigned threads, const Schedule& schedule) {
  io::Context context({.threads = threads});
  try {
    run_schedule(context, schedule);
  } catch (const Error& error) {
    return error.cause();
  }
  return "done";
}

class Threads : public testing::TestWithParam<unsigned> {};

TEST_P(Threads, OrderedStepsSeeEveryBlockInOrderAndWithinTheBounds) {
  constexpr size_t tasks = 7;
  constexpr size_t blocks = 40;
  std::vector<std::vector<size_t>> seen(tasks);
  std::vector<size_t> seen_at_finish(tasks);
  std::atomic<int> on_their_way = 0;
  std::atomic<int> open = 0;
  const auto start = [&](size_t task, const std::stop_token&) {
    EXPECT_LE(++open, 3);
    const auto enter = [&, task](Block& block) {
      EXPECT_LE(++on_their_way, 9);
      dawdle(task * blocks + block.size_bytes);
    };
    const auto leave = [&, task](Block& block) {
      seen[task].push_back(block.size_bytes);
      --on_their_way;
    };
    return flow_of(blocks, {{{"enter"}, enter}, {{"leave", in_order}, leave}}, [&, task] {
      seen_at_finish[task] = seen[task].size();
      --open;
    });
  };
  EXPECT_EQ(outcome_of(GetParam(), {tasks, 3, 9, start}), "done");
  std::vector<size_t> all(blocks);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_THAT(seen, testing::Each(all));
  EXPECT_THAT(seen_at_finish, testing::Each(blocks));
}

TEST_P(Threads, OfFailuresInSeveralTasksTheEarliestIsThrown) {
  for (size_t seed = 0; seed < 20; ++seed) {
    std::atomic<size_t> finished = 0;
    const auto start = [&](size_t task, const std::stop_token&) {
      const auto work = [=](Block& block) {
        dawdle(seed + task * 31 + block.size_bytes);
        // Later tasks fail sooner.
        if (task >= 2 && block.size_bytes >= 12 - 2 * task)
          throw Error(Code::bad_data, "", std::to_string(task) + '/' + std::to_string(block.size_bytes));
      };
      return flow_of(12, {{{"work"}, work}, {{"wait", in_order}, [](Block&) {}}}, [&] { ++finished; });
    };
    EXPECT_EQ(outcome_of(GetParam(), {6, 6, 32, start}), "2/8");
    EXPECT_EQ(finished, 2);
  }
}

TEST_P(Threads, AFailureToStartOrFinishIsThrownToo) {
  const auto fail = [] { throw Error(Code::io, "", "failed"); };
  const auto fails_to_start = [&](size_t task, const std::stop_token&) {
    if (task == 1) fail();
    return flow_of(3, {});
  };
  EXPECT_EQ(outcome_of(GetParam(), {3, 3, 8, fails_to_start}), "failed");
  EXPECT_EQ(outcome_of(GetParam(), {3, 3, 8, [&](size_t, auto&) { return flow_of(3, {}, fail); }}), "failed");
}

INSTANTIATE_TEST_SUITE_P(Scheduler, Threads, testing::Values(1, 2, 64));

TEST(Scheduler, KeepsEveryThreadAtWork) {
  constexpr unsigned threads = 64;
  std::latch all_inside(threads);
  const Step meet{{"meet"}, [&](Block&) { all_inside.arrive_and_wait(); }};
  EXPECT_EQ(outcome_of(threads, {1, 1, threads, [&](size_t, auto&) { return flow_of(threads, {meet}); }}),
            "done");
}

TEST(Scheduler, ASlowSourceHoldsUpNoOtherTask) {
  std::latch others_finished(4);
  const auto start = [&](size_t task, const std::stop_token&) {
    Flow flow = flow_of(20, {{{"wait", in_order}, [](Block&) {}}}, [&] { others_finished.count_down(); });
    const auto wait_for_others = [&](Block&) {
      others_finished.wait();
      return false;
    };
    return task == 0 ? Flow{wait_for_others, {}, [] {}} : flow;
  };
  EXPECT_EQ(outcome_of(2, {5, 2, 4, start}), "done");
}

TEST(Scheduler, AFailureEndsTheWaitOfALaterTasksSource) {
  std::latch is_waiting(1);
  const auto start = [&](size_t task, const std::stop_token& abandoned) {
    const auto fail = [&](Block&) {
      is_waiting.wait();
      throw Error(Code::bad_data, "", "the real error");
    };
    const auto wait = [&, abandoned](Block&) -> bool {
      is_waiting.count_down();
      while (!abandoned.stop_requested()) std::this_thread::yield();
      throw io::cancellation();
    };
    return task == 0 ? flow_of(1, {{{"fail"}, fail}}) : Flow{wait, {}, [] {}};
  };
  EXPECT_EQ(outcome_of(2, {2, 2, 4, start}), "the real error");
}

}  // namespace
}  // namespace cleave::engine
