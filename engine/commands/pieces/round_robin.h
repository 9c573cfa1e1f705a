// Deals records to lanes in turn.
#pragma once

#include <optional>
#include <vector>

#include "loop/scheduler.h"

namespace cleave::engine {

// The steps that move each batch into the block's partitions, so that a lane gets one write from a block.
// With `only_lane`, that lane's records are kept, as lane 0.
std::vector<Step> round_robin_steps(io::BufferPool& pool, uint64_t lanes, std::optional<uint64_t> only_lane);

}  // namespace cleave::engine
