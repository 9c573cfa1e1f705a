// Which rows each writing task takes. Every task works this out alone, and all come to the same.
#pragma once

#include <span>

#include "job/plan/plan.h"
#include "loop/loop.h"

namespace cleave::engine {

struct Portion {
  std::optional<Task> range;  // none: the task has nothing to write
  Rule rule;
  uint64_t first_part = 0;
};

// `marks` are what compose() gives.
Portion portion_of(const Table& table, const Plan& plan, std::span<const Mark> marks, size_t slice);

}  // namespace cleave::engine
