// Divides a table's stored bytes into slices, reading only a little at each bound.
#pragma once

#include "job/plan/plan.h"

namespace cleave::engine {

// Sets the plan's bounds, and whether it scans, from its rule.
void slice_table(Run& run, const Table& table, size_t slices, Plan& plan);

// How many stored bytes come before each input, and then how many there are in all.
std::vector<uint64_t> input_starts(std::span<const io::Entry> inputs);

}  // namespace cleave::engine
