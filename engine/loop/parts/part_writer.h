// The second half of the loop: a task's batches become parts.
#pragma once

#include <vector>

#include "loop/loop.h"
#include "loop/parts/placer.h"

namespace cleave::engine {

struct PartTask {
  Task range;
  RuleSetting setting;
  const PartForm* form = nullptr;
  Placer::Namer namer;
  uint64_t least_parts = 0;  // where the rows make fewer, parts of the header alone follow
};

// Leaves the parts in `written`, in the order in which they were begun, when the task finishes.
Consumer make_part_writer(Run& run, const PartTask& task, io::Destination& destination,
                          std::vector<WrittenPart>& written);

}  // namespace cleave::engine
