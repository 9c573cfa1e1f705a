// Turns slices into the tasks that write them, for a plan and for a local job alike.
#pragma once

#include <span>

#include "job/plan/plan.h"
#include "loop/loop.h"

namespace cleave::engine {

// A range of a table and the parts that it owns.
struct WriteTask {
  std::optional<Task> range;  // none: the task has nothing to write
  Rule rule;
  uint64_t first_part = 0;
};

// Each process of a plan works this out alone, and all come to the same. `marks` are from compose().
WriteTask task_of_slice(const Table& table, const Plan& plan, std::span<const Mark> marks, size_t slice);

// The tasks that make `parts` even parts of what lies between the first bound and the last, with no scan.
std::vector<WriteTask> tasks_for_parts(const Table& table, std::span<const Point> bounds, uint64_t parts);

}  // namespace cleave::engine
