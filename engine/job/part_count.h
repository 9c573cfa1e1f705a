// How many parts a loader with many readers gets: one for each, unless that makes them too small.
#pragma once

#include "job/cutting.h"
#include "loaders/targets.h"

namespace cleave::engine {

// Sets the rule from an estimate of the stored size, and `recount` to put right what that misses.
// The sizes of all inputs must be known.
void choose_part_count(Run& run, const Target& target, Cutting& cutting);

}  // namespace cleave::engine
