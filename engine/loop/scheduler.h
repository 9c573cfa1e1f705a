// One pool of workers that carries blocks through the steps of many tasks.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "loop/block.h"

namespace cleave::engine {

// An ordered step takes one block at a time, as they were claimed. Any other runs on all workers at once.
inline constexpr bool in_order = true;

struct Step {
  io::StepName name;
  std::function<void(Block&)> run;
};

// One task on its way.
struct Flow {
  std::function<bool(Block&)> claim;  // in order; false when there is no more
  std::vector<Step> steps;
  std::function<void()> finish;  // after its last block's last step
};

struct Schedule {
  size_t tasks = 1;
  size_t most_open_tasks = 1;
  size_t most_blocks = 1;  // on their way, in all tasks together
  // The token should end whatever waits in the task's claim. It is set when this task or an earlier one has
  // failed, so the error of such a claim is never the first.
  std::function<Flow(size_t task, const std::stop_token& abandoned)> start;
  std::stop_token abandoned;  // the caller's way to set the tokens of all tasks
};

// Runs on the calling thread, and starts others as work appears. Of several errors it throws the one
// that comes first in the order of tasks and blocks.
void run_schedule(io::Context& context, const Schedule& schedule);

}  // namespace cleave::engine
